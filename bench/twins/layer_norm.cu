__global__ void layer_norm(const float *in, const float *gains, float *out, int columns) {
    __shared__ float sums[256];
    __shared__ float squares[256];
    int t = threadIdx.x, first = blockIdx.x * columns;
    float sum = 0, square = 0;
    for (int c = t; c < columns; c += blockDim.x) {
        sum += in[first + c];
        square += in[first + c] * in[first + c];
    }
    sums[t] = sum, squares[t] = square;
    __syncthreads();
    for (int step = blockDim.x / 2; step > 0; step /= 2) {
        if (t < step) sums[t] += sums[t + step], squares[t] += squares[t + step];
        __syncthreads();
    }
    float mean = sums[0] / columns, scale = rsqrtf(squares[0] / columns - mean * mean + 1e-5f);
    for (int c = t; c < columns; c += blockDim.x)
        out[first + c] = (in[first + c] - mean) * scale * gains[c];
}
