__global__ void covariance(const float *data, float *out, int features, int samples) {
    int first = blockIdx.x * blockDim.x + threadIdx.x;
    if (first >= features) return;
    for (int second = first; second < features; second++) {
        float sum = 0;
        for (int i = 0; i < samples; i++)
            sum += data[i * features + first] * data[i * features + second];
        out[first * features + second] = out[second * features + first] = sum;
    }
}
