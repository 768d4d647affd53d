// nvcc: -arch=compute_80
// stderr: from_the_future.*line \d+.*teleport
// not native: NVIDIA's driver refuses the whole module
// A kernel that cannot be translated fails alone, by name, and the module's other kernels run.
#include "check.h"

__global__ void from_the_future(int *out) {
    asm volatile("teleport.b32 %0, %1;" : "=r"(*out) : "r"(threadIdx.x));
}

__global__ void ordinary(int *out) { out[threadIdx.x] += threadIdx.x; }

int main() {
    Array<int> out(32);
    ordinary<<<1, 32>>>(out.device);
    from_the_future<<<1, 32>>>(out.device);
    CHECK(cudaGetLastError() != cudaSuccess);
    ordinary<<<1, 32>>>(out.device);
    CHECK_EACH(out, 2 * i);
}
