// Two block-wide reductions that share a buffer with no barrier between them.
// not on gpus: it is a race, which real GPUs forgive because their warps keep pace
#include "check.h"

constexpr int THREADS = 256, WARPS = THREADS / 32, BLOCKS = 8;

template <bool largest> __device__ int over_warp(int value) {
    for (int step = 16; step; step /= 2) {
        int other = __shfl_xor_sync(~0u, value, step);
        value = largest ? max(value, other) : value + other;
    }
    return value;
}

template <bool largest> __device__ int over_block(int value, int *buffer) {
    int lane = threadIdx.x % 32;
    value = over_warp<largest>(value);
    if (lane == 0) buffer[threadIdx.x / 32] = value;
    __syncthreads();
    return over_warp<largest>(lane < WARPS ? buffer[lane] : 0);
}

__global__ void distances(int *out) {
    __shared__ int buffer[WARPS];
    int largest = over_block<true>(threadIdx.x, buffer);
    out[blockIdx.x * THREADS + threadIdx.x] = over_block<false>(largest - threadIdx.x, buffer);
}

int main() {
    Array<int> out(BLOCKS * THREADS);
    distances<<<BLOCKS, THREADS>>>(out.device);
    CHECK_EACH(out, THREADS * (THREADS - 1) / 2);
}
