__global__ void softmax(const float *in, float *out, int columns) {
    __shared__ float partial[128];
    int t = threadIdx.x;
    in += blockIdx.x * columns;
    out += blockIdx.x * columns;

    float largest = -INFINITY;
    for (int c = t; c < columns; c += blockDim.x) largest = fmaxf(largest, in[c]);
    partial[t] = largest;
    __syncthreads();
    for (int step = blockDim.x / 2; step > 0; step >>= 1) {
        if (t < step) partial[t] = fmaxf(partial[t], partial[t + step]);
        __syncthreads();
    }
    largest = partial[0];
    __syncthreads();

    float sum = 0;
    for (int c = t; c < columns; c += blockDim.x) sum += out[c] = expf(in[c] - largest);
    partial[t] = sum;
    __syncthreads();
    for (int step = blockDim.x / 2; step > 0; step >>= 1) {
        if (t < step) partial[t] += partial[t + step];
        __syncthreads();
    }
    float scale = 1 / partial[0];
    for (int c = t; c < columns; c += blockDim.x) out[c] *= scale;
}
