__global__ void radix_count(const unsigned *keys, int *totals, int shift, int each) {
    __shared__ int partial[256];
    int t = threadIdx.x, counts[16];
    for (int digit = 0; digit < 16; digit++) counts[digit] = 0;
    for (int i = t; i < each; i += 256) counts[keys[blockIdx.x * each + i] >> shift & 15]++;
    for (int digit = 0; digit < 16; digit++) {
        partial[t] = counts[digit];
        __syncthreads();
        for (int step = 128; step > 0; step /= 2) {
            if (t < step) partial[t] += partial[t + step];
            __syncthreads();
        }
        if (t == 0) totals[blockIdx.x * 16 + digit] = partial[0];
        __syncthreads();
    }
}
