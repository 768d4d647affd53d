// not on gpus: too many threads for an emulated one
// A launch so large that its stores pass the caches by still writes just what it should.
#include "check.h"

__global__ void fill(double2 *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = make_double2(2 * i, 2 * i + 1);
}

int main() {
    const int n = (4 << 20) - 5;
    Array<double> numbers(2 * n + 10);
    fill<<<(n + 255) / 256, 256>>>((double2 *)numbers.device, n);
    CHECK_EACH(numbers, i < 2 * n ? i : 0);
}
