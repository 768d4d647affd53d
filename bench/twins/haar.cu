#define SIZE 512

__global__ void haar(const float *in, float *out) {
    __shared__ float signal[SIZE];
    int t = threadIdx.x, first = blockIdx.x * SIZE;
    signal[t] = in[first + t];
    signal[t + SIZE / 2] = in[first + t + SIZE / 2];
    for (int count = SIZE / 2; count > 0; count /= 2) {
        float even = 0, odd = 0;
        __syncthreads();
        if (t < count) even = signal[2 * t], odd = signal[2 * t + 1];
        __syncthreads();
        if (t < count) {
            signal[t] = (even + odd) * 0.70710678f;
            out[first + count + t] = (even - odd) * 0.70710678f;
        }
    }
    if (t == 0) out[first] = signal[0];
}
