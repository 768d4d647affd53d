// What people build from atomics' results: a queue, a hash set, and the last block's final sum.
#include "check.h"

const int n = 50000, capacity = 4096;

__global__ void keep_multiples(int *queue, int *length) {
    for (int i = global_index(); i < n; i += gridDim.x * blockDim.x)
        if (scramble(i) % 7 == 0) queue[atomicAdd(length, 1)] = i;
}

__global__ void insert(uint32_t *slots, int *distinct) {
    uint32_t key = global_index() % 3001 + 1;
    for (uint32_t at = scramble(key);; at++) {
        uint32_t old = atomicCAS(&slots[at % capacity], 0, key);
        if (old == 0) atomicAdd(distinct, 1);
        if (old == 0 || old == key) return;
    }
}

// Blocks draw work until none is left; the last to finish adds up what all of them did.
__global__ void draw_and_sum(volatile int *partial, unsigned *counters, int *total) {
    __shared__ unsigned job;
    __shared__ int sum;
    if (threadIdx.x == 0) sum = 0;
    while (true) {
        if (threadIdx.x == 0) job = atomicAdd(&counters[0], 1);
        __syncthreads();
        if (job >= 500) break;
        atomicAdd(&sum, job);
        __syncthreads();
    }
    if (threadIdx.x) return;
    partial[blockIdx.x] = sum;
    __threadfence();
    if (atomicInc(&counters[1], gridDim.x) == gridDim.x - 1)
        for (int block = 0; block < gridDim.x; block++) *total += partial[block];
}

int main() {
    Array<int> queue(n), length(1), seen(n);
    keep_multiples<<<30, 96>>>(queue.device, length.device);
    queue.download(), length.download();
    for (int i = 0; i < length[0]; i++) seen[queue[i]]++;
    for (int i = 0; i < n; i++) CHECK_EQUAL(seen[i], scramble(i) % 7 == 0);

    Array<uint32_t> slots(capacity), counters(2);
    Array<int> distinct(1), partial(20), total(1);
    insert<<<100, 128>>>(slots.device, distinct.device);
    CHECK_EACH(distinct, 3001);
    draw_and_sum<<<20, 70>>>(partial.device, counters.device, total.device);
    CHECK_EACH(total, 499 * 250 * 70);
}
