// nvcc: -gencode arch=compute_75,code=sm_75
// stderr: sm_75.*(-arch|-gencode)
// A program with only machine code for another GPU is told so, and how to rebuild.
#include "check.h"

__global__ void fill(int *out) { out[threadIdx.x] = 1; }

int main() {
    Array<int> out(32);
    fill<<<1, 32>>>(out.device);
    CHECK_EQUAL(cudaGetLastError(), cudaErrorNoKernelImageForDevice);
    CHECK_EACH(out, 0);
}
