// Holds a function of a thread's index, run on the device, to the host compiler's result.
#pragma once

#include "check.h"

#define BOTH __host__ __device__

__device__ inline uint32_t thread_in_block() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

// `seed` is the same in every thread, but the compiler does not know its value.
using ThreadFunction = uint64_t(uint32_t index, uint32_t seed);

template <ThreadFunction function> __global__ void each_thread(uint64_t *out, uint32_t seed) {
    uint32_t index = blockIdx.x * blockDim.x * blockDim.y * blockDim.z + thread_in_block();
    out[index] = function(index, seed);
}

// Blocks of 80 threads end in half a warp.
#define SAME_AS_HOST(function)                                                                    \
    for (uint32_t seed : {0u, 7u, 12u}) {                                                         \
        Array<uint64_t> function##_results(5 * 80);                                               \
        each_thread<function><<<5, 80>>>(function##_results.device, seed);                        \
        CHECK_EACH(function##_results, function(i, seed));                                        \
    }
