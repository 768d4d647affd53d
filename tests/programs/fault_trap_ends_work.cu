// cases: barrier|flag
// stderr: it trapped
// A trap also ends the threads that wait for the trapping one, and the kernels queued behind it.
#include "check.h"

__global__ void trap_before_barrier(int culprit) {
    if (threadIdx.x / 32 == culprit) __trap();
    asm volatile("bar.sync 1, 64;" ::: "memory");
}

__global__ void trap_before_flag(volatile int *flag, int culprit) {
    if (blockIdx.x == culprit) __trap();
    if (blockIdx.x == 0) *flag = 1;
    while (!*flag) {}
}

__global__ void mark(int *target) { *target = 1; }

int main(int, char **argv) {
    Array<int> flag(1, [](int) { return 0; });
    int *marks;
    OK(cudaMallocHost(&marks, 2 * sizeof(int)));
    marks[0] = marks[1] = 0;
    mark<<<1, 1>>>(marks);
    if (!strcmp(argv[1], "barrier")) trap_before_barrier<<<1, 64>>>(1);
    else trap_before_flag<<<2, 32>>>(flag.device, 0);
    mark<<<1, 1>>>(marks + 1);
    CHECK_EQUAL(cudaDeviceSynchronize(), cudaErrorLaunchFailure);
    CHECK(marks[0] == 1 && marks[1] == 0);
    exit(0); // The array can no longer be freed.
}
