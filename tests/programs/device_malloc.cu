// The device heap: memory outlives its kernel, can be used again once freed, and can run out.
#include "check.h"

struct Node {
    Node *next;
    int value;
};

__global__ void build_lists(Node **heads) {
    Node *head = nullptr;
    for (int value = 1; value <= global_index() % 6; value++) head = new Node{head, value};
    heads[global_index()] = head;
}

__global__ void sum_and_free(Node **heads, int *sums) {
    for (Node *node = heads[global_index()], *next; node; node = next) {
        sums[global_index()] += node->value + (uintptr_t)node % 16;
        next = node->next;
        delete node;
    }
}

// Asks for 100 MB in all, from a heap of 8 MB.
__global__ void churn(int *successes) {
    for (int turn = 0; turn < 100; turn++) {
        volatile char *memory = (char *)malloc(1 << 20);
        if (memory) memory[(1 << 20) - 1] = 1, ++*successes;
        free((void *)memory);
    }
    if (malloc(1ull << 30)) *successes = -1;
}

int main() {
    Array<Node *> heads(500);
    Array<int> sums(500), successes(1);
    build_lists<<<5, 100>>>(heads.device);
    sum_and_free<<<5, 100>>>(heads.device, sums.device);
    CHECK_EACH(sums, i % 6 * (i % 6 + 1) / 2);
    churn<<<1, 1>>>(successes.device);
    CHECK_EACH(successes, 100);
}
