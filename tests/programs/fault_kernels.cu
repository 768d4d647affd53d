// cases: null|wild|heap|stack|static|one-lane|atomic|load|shared|misaligned|trap|overflow
// stderr: .*
// not on gpus: a GPU runs work that was queued before the fault, and checks addresses its own way
// A kernel that goes wrong gets CUDA's error, which sticks, and the host's memory is untouched.
#include "check.h"

#include <string>

__global__ void store(int *target) { target[threadIdx.x] = -1; }
__global__ void store_one_lane(int *good, int *bad) {
    (threadIdx.x == 45 ? bad : good)[threadIdx.x] = -1;
}
__global__ void add(int *target) { atomicAdd(target, 1); }
__global__ void load(const int *source, int *out) { out[threadIdx.x] = source[threadIdx.x]; }
__global__ void trap() {
    if (threadIdx.x == 33) __trap();
}

__global__ void store_shared(int offset, int *out) {
    __shared__ int values[64];
    values[threadIdx.x + offset] = 1;
    __syncthreads();
    out[threadIdx.x] = values[63 - threadIdx.x];
}

__device__ __noinline__ uint32_t descend(uint32_t depth) {
    volatile uint32_t frame[16];
    frame[depth % 16] = depth;
    return depth ? scramble(descend(depth - 1)) + frame[depth % 16] : 0;
}
__global__ void overflow(int *out) { out[threadIdx.x] = descend(100000000); }

static int in_static[64];

int main(int, char **argv) {
    std::string name = argv[1];
    int on_stack[64] = {}, *on_heap = (int *)calloc(64, sizeof(int)), *good, *later;
    OK(cudaMalloc(&good, 1024));
    OK(cudaMallocHost(&later, 64 * sizeof(int)));
    *later = 0;

    cudaError_t expected = cudaErrorIllegalAddress;
    if (name == "null") store<<<1, 64>>>(nullptr);
    if (name == "wild") store<<<1, 64>>>((int *)0x123456789000);
    if (name == "heap") store<<<1, 64>>>(on_heap);
    if (name == "stack") store<<<1, 64>>>(on_stack);
    if (name == "static") store<<<1, 64>>>(in_static);
    if (name == "one-lane") store_one_lane<<<1, 64>>>(good, on_heap);
    if (name == "atomic") add<<<1, 64>>>(on_heap);
    if (name == "load") load<<<1, 64>>>((int *)64, good);
    if (name == "shared") store_shared<<<1, 64>>>(1 << 18, good);
    if (name == "overflow") overflow<<<1, 64>>>(good);
    if (name == "trap") trap<<<1, 64>>>(), expected = cudaErrorLaunchFailure;
    if (name == "misaligned")
        store<<<1, 64>>>((int *)((char *)good + 2)), expected = cudaErrorMisalignedAddress;
    store<<<1, 64>>>(later);

    CHECK_EQUAL(cudaDeviceSynchronize(), expected);
    CHECK_EQUAL(cudaMalloc(&good, 16), expected);
    CHECK_EQUAL(*later, 0);
    for (int i = 0; i < 64; i++) CHECK_EQUAL(on_heap[i] | on_stack[i] | in_static[i], 0);
}
