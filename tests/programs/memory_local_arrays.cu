// Arrays private to a thread, indexed by values that only show at run time.
#include "same_as_host.h"

BOTH uint64_t insertion_sort(uint32_t i, uint32_t seed) {
    uint32_t keys[40], n = i % 25 + seed + 1;
    for (uint32_t k = 0; k < n; k++) {
        uint32_t key = scramble(i * 40 + k), at = k;
        for (; at && keys[at - 1] > key; at--) keys[at] = keys[at - 1];
        keys[at] = key;
    }
    return (uint64_t)keys[n / 2] << 32 | keys[0];
}

BOTH uint64_t bytes_and_words(uint32_t i, uint32_t seed) {
    alignas(16) unsigned char bytes[64] = {};
    for (uint32_t k = 0; k < 40 + seed; k++) bytes[scramble(i + k) % 64] += k;
    uint64_t word;
    memcpy(&word, bytes + i % 57, sizeof word);
    return word;
}

BOTH uint64_t tree_walk(uint32_t i, uint32_t seed) {
    struct {
        short depth;
        double weight;
    } stack[24] = {{0, 1.0}};
    double sum = 0;
    for (int top = 1, visit = 0; top; visit++) {
        auto node = stack[--top];
        if (node.depth < 6 && scramble(i * 99 + visit + seed) % 4) {
            stack[top++] = {(short)(node.depth + 1), node.weight * 2};
            stack[top++] = {(short)(node.depth + 1), node.weight + 3};
        } else sum += node.weight;
    }
    return sum;
}

BOTH uint64_t large(uint32_t i, uint32_t seed) {
    uint32_t table[4096];
    for (uint32_t k = 0; k < 4096; k++) table[k] = k * i;
    return table[scramble(i) % 4096] + table[seed];
}

__global__ void across_barrier(int *out, int n) {
    int mine[16];
    for (int k = 0; k < n; k++) mine[k] = global_index() * k;
    __syncthreads();
    out[global_index()] = mine[threadIdx.x % n];
}

int main() {
    SAME_AS_HOST(insertion_sort);
    SAME_AS_HOST(bytes_and_words);
    SAME_AS_HOST(tree_walk);
    SAME_AS_HOST(large);
    Array<int> out(4 * 1024);
    across_barrier<<<4, 1024>>>(out.device, 13);
    CHECK_EACH(out, i * (i % 1024 % 13));
}
