// A NaN that arithmetic made is 0x7fffffff. One that was only moved keeps its bits, even through a
// loop or a choice in which other threads computed theirs.
#include "check.h"
#include <cuda_fp16.h>

constexpr uint32_t MOVED = 0xffc01234, COMPUTED = 0x7fffffff;

__global__ void scale_repeatedly(float *values, const int *rounds, float factor) {
    float value = values[threadIdx.x];
    for (int round = 0; round < rounds[threadIdx.x]; round++) value = value * factor + round;
    values[threadIdx.x] = value;
}

__global__ void swap_with_neighbour(float *values, float factor) {
    float value = values[threadIdx.x];
    values[threadIdx.x] = __shfl_xor_sync(~0u, threadIdx.x % 2 ? value * factor : value, 1);
}

__global__ void square_halves(__half *values, const int *rounds) {
    __half value = values[threadIdx.x];
    for (int round = 0; round < rounds[threadIdx.x]; round++) value = value * value;
    values[threadIdx.x] = value;
}

// x86's own 0/0 is negative.
__global__ void sign_of_invalid(uint32_t *signs, float zero, float also_zero) {
    signs[threadIdx.x] = signbit(zero / also_zero) + (copysignf(1, zero / also_zero) < 0);
}

int main() {
    Array<int> rounds(64, [](int i) { return i % 7; });
    Array<uint32_t> looped(64, [](int) { return MOVED; }), swapped(64, [](int) { return MOVED; });
    Array<uint16_t> halves(64, [](int) { return 0xfe12; });
    Array<uint32_t> signs(64, [](int) { return 9; });
    scale_repeatedly<<<1, 64>>>((float *)looped.device, rounds.device, 3);
    swap_with_neighbour<<<1, 64>>>((float *)swapped.device, 3);
    square_halves<<<1, 64>>>((__half *)halves.device, rounds.device);
    sign_of_invalid<<<1, 64>>>(signs.device, 0, 0);
    CHECK_EACH(looped, i % 7 ? COMPUTED : MOVED);
    CHECK_EACH(swapped, i % 2 ? MOVED : COMPUTED);
    CHECK_EACH(halves, i % 7 ? 0x7fff : 0xfe12);
    CHECK_EACH(signs, 0);
}
