// The smallest use of a kernel, a device variable and a managed one, to link in every way.
#include "check.h"

__device__ int offset;
__managed__ int calls;

__global__ void square(int *values) {
    values[threadIdx.x] = threadIdx.x * threadIdx.x + offset;
    if (threadIdx.x == 0) atomicAdd(&calls, 1);
}

// Gives CUDA's first error, or 0 once the results have been checked.
extern "C" int squares() {
    int *device, host[64], seven = 7;
    if (int error = cudaMalloc(&device, sizeof host)) return error;
    OK(cudaMemcpyToSymbol(offset, &seven, sizeof seven));
    square<<<1, 64>>>(device);
    FINISH();
    OK(cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost));
    OK(cudaFree(device));
    for (int i = 0; i < 64; i++) CHECK_EQUAL(host[i], i * i + 7);
    CHECK(calls > 0);
    return 0;
}

extern "C" int runtime_version() {
    int version = 0;
    cudaRuntimeGetVersion(&version);
    return version;
}

// A program's own function may be named like CUDA's.
extern "C" int cudaLookAlike() { return 42; }

static int status_at_load = getenv("CALL_AT_LOAD") ? squares() : -1;
extern "C" int squares_at_load() { return status_at_load; }
