// One pointer that leads to a different address space in each lane.
#include "check.h"

__constant__ int constants[4] = {100, 200, 300, 400};

__device__ __noinline__ int read(const int *pointer) { return *pointer; }
__device__ __noinline__ void add(int *pointer, int amount) { *pointer += amount; }

__global__ void mix(int *global, int *out, int *spaces) {
    __shared__ int shared[64];
    int t = threadIdx.x, local[3] = {t, 2 * t, 3 * t};
    shared[t] = 1000 + t;
    int *choices[] = {&global[t], &shared[t], &local[t % 2]};
    int *pointer = choices[t % 3];
    add(pointer, 5);
    out[t] = read(t % 4 == 3 ? &constants[t / 16] : pointer) + local[0] + local[1] + shared[t];
    spaces[t] = __isGlobal(pointer) + 2 * __isShared(pointer) + 4 * __isLocal(pointer);
}

// Pointers to shared memory, stored in shared memory, and followed by other threads.
__global__ void linked_ring(int *out) {
    struct Node {
        Node *next;
        int value;
    };
    __shared__ Node nodes[64];
    int t = threadIdx.x;
    nodes[t] = {&nodes[(t + 5) % 64], t};
    __syncthreads();
    Node *node = &nodes[t];
    for (int hop = 0; hop < t; hop++) node = node->next;
    atomicAdd(t % 2 ? &node->value : &out[t], 0);
    out[t] = node->value * 100 + (node - nodes);
}

__global__ void through_window(int *out) {
    __shared__ int values[64];
    uint32_t offset = __cvta_generic_to_shared(&values[threadIdx.x]);
    asm volatile("st.shared.u32 [%0], %1;" ::"r"(offset), "r"(threadIdx.x * 3) : "memory");
    __syncthreads();
    out[threadIdx.x] = read((int *)__cvta_shared_to_generic(offset) + (threadIdx.x % 2 ? -1 : 1));
}

int main() {
    Array<int> global(64, [](int i) { return -i; }), out(64), spaces(64);
    mix<<<1, 64>>>(global.device, out.device, spaces.device);
    CHECK_EACH(global, i % 3 ? -i : 5 - i);
    CHECK_EACH(spaces, 1 << i % 3);
    CHECK_EACH(out, [](int t) {
        int pointed[] = {-t, 1000 + t, t * (1 + t % 2)};
        return (t % 4 == 3 ? 100 + t / 16 * 100 : pointed[t % 3] + 5) + 1000 + 4 * t +
               (t % 3 ? 5 : 0);
    }(i));
    linked_ring<<<1, 64>>>(out.device);
    CHECK_EACH(out, i * 6 % 64 * 101);
    through_window<<<1, 64>>>(out.device);
    CHECK_EACH(out, (i ^ 1) * 3);
}
