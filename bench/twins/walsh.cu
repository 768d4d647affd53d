#define SIZE 1024

__global__ void walsh(const float *in, float *out) {
    __shared__ float data[SIZE];
    int t = threadIdx.x, first = blockIdx.x * SIZE;
    for (int i = t; i < SIZE; i += SIZE / 4) data[i] = in[first + i];
    for (int stride = SIZE / 4; stride > 0; stride /= 4) {
        int low = t & (stride - 1), at = (t - low) * 4 + low;
        __syncthreads();
        float a = data[at], b = data[at + stride];
        float c = data[at + 2 * stride], d = data[at + 3 * stride];
        data[at] = a + b + c + d;
        data[at + stride] = a - b + c - d;
        data[at + 2 * stride] = a + b - c - d;
        data[at + 3 * stride] = a - b - c + d;
    }
    __syncthreads();
    for (int i = t; i < SIZE; i += SIZE / 4) out[first + i] = data[i];
}
