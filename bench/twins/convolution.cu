#define RADIUS 3
#define WIDTH (2 * RADIUS + 1)

__global__ void convolution(const float *in, const float *weights,
                            float *out, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= n || y >= n) return;
    float sum = 0;
    for (int dy = -RADIUS; dy <= RADIUS; dy++)
        for (int dx = -RADIUS; dx <= RADIUS; dx++) {
            int row = y + dy, column = x + dx;
            if (row >= 0 && row < n && column >= 0 && column < n)
                sum += in[row * n + column] * weights[(dy + RADIUS) * WIDTH + dx + RADIUS];
        }
    out[y * n + x] = sum;
}
