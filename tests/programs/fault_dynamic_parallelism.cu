// nvcc: -rdc=true
// stderr: parent.*dynamic parallelism
// not native: CUDA runs the kernel that we refuse
// A kernel that launches kernels fails alone; the library that it links in changes nothing else.
#include "check.h"

__global__ void child(int *out) { out[threadIdx.x] = threadIdx.x; }
__global__ void parent(int *out) { child<<<1, 32>>>(out); }

int main() {
    int major;
    OK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
    CHECK_EQUAL(major, 8);

    Array<int> out(32);
    parent<<<1, 1>>>(out.device);
    CHECK(cudaGetLastError() != cudaSuccess);
    child<<<1, 32>>>(out.device);
    CHECK_EACH(out, i);
}
