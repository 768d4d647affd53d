#define STEPS 255

__global__ void binomial(const float *spots, float *prices, float strike, float rise, float up,
                         float down) {
    __shared__ float values[STEPS + 1];
    __shared__ float earlier[STEPS + 1];
    int t = threadIdx.x;
    values[t] = fmaxf(spots[blockIdx.x] * expf(rise * (2 * t - STEPS)) - strike, 0.0f);
    __syncthreads();
    for (int step = STEPS; step > 0; step--) {
        if (t < step) earlier[t] = up * values[t + 1] + down * values[t];
        __syncthreads();
        if (t < step) values[t] = earlier[t];
        __syncthreads();
    }
    if (t == 0) prices[blockIdx.x] = values[0];
}
