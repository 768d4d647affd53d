// stderr: assert.cu:\d+: .*block: \[2,0,0\], thread: \[37,0,0\] Assertion `.* != culprit` failed
// A failed assertion names its place and thread, and its error sticks.
#include "check.h"

#include <cassert>

__global__ void insist(int culprit) { assert(global_index() != culprit); }

int main() {
    insist<<<4, 64>>>(-1);
    FINISH();
    insist<<<4, 64>>>(2 * 64 + 37);
    CHECK_EQUAL(cudaDeviceSynchronize(), cudaErrorAssert);
    void *memory;
    CHECK_EQUAL(cudaMalloc(&memory, 16), cudaErrorAssert);
}
