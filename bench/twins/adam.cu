__global__ void adam(const float *gradients, float *weights, float *means, float *squares,
                     float rate, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        float gradient = gradients[i];
        float mean = 0.9f * means[i] + 0.1f * gradient;
        float square = 0.999f * squares[i] + 0.001f * gradient * gradient;
        weights[i] -= rate * mean / (sqrtf(square) + 1e-8f);
        means[i] = mean;
        squares[i] = square;
    }
}
