// nvcc: -G
// With -G nothing is inlined, pointers are generic and variables live on the stack.
#include "same_as_host.h"

template <class T> __device__ T warp_sum(T value) {
    for (int offset = 16; offset; offset /= 2) value += __shfl_down_sync(~0u, value, offset);
    return value;
}

__global__ void sum_of_roots(const float *in, float *total, int n) {
    __shared__ float sums[32];
    float sum = 0;
    for (int i = global_index(); i < n; i += gridDim.x * blockDim.x) sum += sqrtf(expf(in[i]));
    sum = warp_sum(sum);
    if (threadIdx.x % warpSize == 0) sums[threadIdx.x / warpSize] = sum;
    __syncthreads();
    if (threadIdx.x >= warpSize) return;
    sum = warp_sum(threadIdx.x < blockDim.x / warpSize ? sums[threadIdx.x] : 0);
    if (threadIdx.x == 0) atomicAdd(total, sum);
}

struct Digits {
    char text[12] = {};
    int length = 0;
    BOTH void push(int digit) { text[length++] = '0' + digit; }
};

BOTH void spell(uint32_t number, Digits &digits) {
    if (number >= 10) spell(number / 10, digits);
    digits.push(number % 10);
}

BOTH uint64_t spelled(uint32_t i, uint32_t seed) {
    Digits digits;
    spell(i * i + seed, digits);
    uint64_t word;
    memcpy(&word, digits.text, sizeof word);
    return word;
}

int main() {
    Array<float> in(10000, fraction), total(1);
    sum_of_roots<<<6, 160>>>(in.device, total.device, in.size);
    double expected = 0;
    for (size_t i = 0; i < in.size; i++) expected += exp(in[i] / 2.0);
    CHECK_CLOSE(total.download()[0], expected, 1e-5);
    SAME_AS_HOST(spelled);
}
