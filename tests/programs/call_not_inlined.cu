// nvcc: -rdc=true
// Real calls, in relocatable device code: structs in and out, and barriers and shuffles inside.
#include "same_as_host.h"

struct Mixed {
    signed char small;
    double real;
    uint16_t halves[3];
};

BOTH __noinline__ Mixed stir(Mixed in, bool flip, short amount, uint32_t &calls) {
    calls++;
    if (flip) return {(signed char)-in.small, -in.real, {in.halves[2], 1, in.halves[0]}};
    in.halves[amount & 1] += amount;
    in.real += in.small;
    return in;
}

BOTH uint64_t structs(uint32_t i, uint32_t seed) {
    Mixed value{(signed char)(i % 100), 1.0 * i, {1, 2, 3}};
    uint32_t calls = 0;
    for (uint32_t k = 0; k < i % 5 + seed; k++) value = stir(value, scramble(i + k) & 1, -k, calls);
    return (int64_t)value.real * 1000003 + value.small + value.halves[0] * 7 + value.halves[1] +
           ((uint64_t)calls << 50);
}

__device__ __noinline__ int block_sum(int value) {
    __shared__ int sums[4];
    for (int offset = 16; offset; offset /= 2) value += __shfl_xor_sync(~0u, value, offset);
    __syncthreads();
    sums[threadIdx.x / 32] = value;
    __syncthreads();
    return sums[0] + sums[1] + sums[2] + sums[3];
}

__device__ __noinline__ void leave_if(bool condition) {
    if (condition) asm volatile("exit;");
}

__global__ void sum_twice(int *out) {
    int result = block_sum(threadIdx.x) + block_sum(1) * threadIdx.x;
    leave_if(threadIdx.x % 5 == 0);
    out[threadIdx.x] = result;
}

int main() {
    SAME_AS_HOST(structs);
    Array<int> out(128);
    sum_twice<<<1, 128>>>(out.device);
    CHECK_EACH(out, i % 5 ? 127 * 64 + 128 * i : 0);
}
