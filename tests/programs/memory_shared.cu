// Static and dynamic shared memory: private to a block, aligned, and as large as was asked.
#include "check.h"

__shared__ int block_number;

__global__ void static_and_dynamic(uint32_t *out, int words) {
    __shared__ char odd[3];
    __shared__ __align__(64) double aligned[2];
    extern __shared__ uint32_t dynamic[];
    extern __shared__ unsigned char same_bytes[];
    int t = threadIdx.x;
    if (t < 3) odd[t] = t + 1;
    if (t < 2) aligned[t] = __cvta_generic_to_shared(aligned) % 64 + t;
    if (t == 70) block_number = blockIdx.x;
    for (int i = t; i < words; i += blockDim.x) dynamic[i] = scramble(i + blockIdx.x);
    __syncthreads();
    out[global_index()] = dynamic[words - 1 - t] + same_bytes[t] + odd[t % 3] +
                          (int)aligned[t % 2] + block_number;
}

__global__ void wide_in_narrow_out(int *out) {
    __shared__ int4 quads[96];
    int t = threadIdx.x;
    quads[t] = make_int4(t, t + 1000, t + 2000, t + 3000);
    __syncthreads();
    out[t] = ((int *)quads)[t * 3];
}

int main() {
    int most;
    OK(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
    most -= 256;
    OK(cudaFuncSetAttribute(static_and_dynamic, cudaFuncAttributeMaxDynamicSharedMemorySize, most));
    for (int words : {96, 5000, most / 4}) {
        Array<uint32_t> out(20 * 96);
        static_and_dynamic<<<20, 96, words * 4>>>(out.device, words);
        CHECK_EACH(out, [&](int t, int block) {
            uint8_t byte = scramble(t / 4 + block) >> t % 4 * 8;
            return scramble(words - 1 - t + block) + byte + t % 3 + 1 + t % 2 + block;
        }(i % 96, i / 96));
    }
    Array<int> out(96);
    wide_in_narrow_out<<<1, 96>>>(out.device);
    CHECK_EACH(out, i * 3 / 4 + i * 3 % 4 * 1000);
}
