__kernel void adam(__global const float *gradients, __global float *weights,
                   __global float *means, __global float *squares, float rate, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        float gradient = gradients[i];
        float mean = 0.9f * means[i] + 0.1f * gradient;
        float square = 0.999f * squares[i] + 0.001f * gradient * gradient;
        weights[i] -= rate * mean / (sqrt(square) + 1e-8f);
        means[i] = mean;
        squares[i] = square;
    }
}
