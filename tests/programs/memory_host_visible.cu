// Memory that the host and kernels both address: managed, pinned and registered.
#include "check.h"

__managed__ int total = 5;

__global__ void combine(int *managed, int *pinned, int *registered, int n) {
    int i = global_index();
    if (i >= n) return;
    registered[i] += managed[i];
    pinned[i] = ++managed[i] * 2;
    atomicAdd(&total, 1);
}

// Neighbouring lanes store to different kinds of memory.
__global__ void scatter(int *managed, int *pinned, int *registered) {
    int t = threadIdx.x;
    (t % 3 == 0 ? managed : t % 3 == 1 ? pinned : registered)[t] = -1;
}

int main() {
    const int n = 3000;
    int *managed, *pinned, *registered = (int *)malloc(n * sizeof(int)), *mapped;
    OK(cudaMallocManaged(&managed, n * sizeof(int)));
    OK(cudaMallocHost(&pinned, n * sizeof(int)));
    OK(cudaHostRegister(registered, n * sizeof(int), cudaHostRegisterMapped));
    OK(cudaHostGetDevicePointer(&mapped, registered, 0));
    for (int i = 0; i < n; i++) managed[i] = i, registered[i] = 7;
    total += 10;

    combine<<<n / 128 + 1, 128>>>(managed, pinned, mapped, n);
    scatter<<<1, 60>>>(managed, pinned, mapped);
    FINISH();
    CHECK_EQUAL(total, 15 + n);
    for (int i = 0; i < n; i++) {
        CHECK_EQUAL(managed[i], i < 60 && i % 3 == 0 ? -1 : i + 1);
        CHECK_EQUAL(pinned[i], i < 60 && i % 3 == 1 ? -1 : 2 * i + 2);
        CHECK_EQUAL(registered[i], i < 60 && i % 3 == 2 ? -1 : i + 7);
    }
}
