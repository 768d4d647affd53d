#include <cuda_fp16.h>

__global__ void half_gelu(const __half *in, const __half *bias, __half *out, int columns, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float x = __half2float(in[i]) + __half2float(bias[i % columns]);
    out[i] = __float2half(0.5f * x * (1 + tanhf(0.79788456f * (x + 0.044715f * x * x * x))));
}
