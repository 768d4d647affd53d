__global__ void dot_product(const float *x, const float *y, float *sums,
                            int n) {
    __shared__ float partial[256];
    int t = threadIdx.x;
    int first = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int i = first; i < n; i += gridDim.x * blockDim.x) sum += x[i] * y[i];
    partial[t] = sum;
    __syncthreads();
    for (int step = 128; step > 0; step >>= 1) {
        if (t < step) partial[t] += partial[t + step];
        __syncthreads();
    }
    if (t == 0) sums[blockIdx.x] = partial[0];
}
