__global__ void max_pool(const float *in, float *out, int side, int pooled, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int x = i % pooled, y = i / pooled % pooled, plane = i / pooled / pooled;
    float largest = -1e30f;
    for (int row = 2 * y; row < min(2 * y + 3, side); row++)
        for (int column = 2 * x; column < min(2 * x + 3, side); column++)
            largest = fmaxf(largest, in[(plane * side + row) * side + column]);
    out[i] = largest;
}
