__global__ void backprop(const float *inputs, const float *weights, float *sums) {
    __shared__ float nodes[16];
    __shared__ float products[16][16];
    int tx = threadIdx.x, ty = threadIdx.y, first = 16 * blockIdx.y;
    if (tx == 0) nodes[ty] = inputs[first + ty + 1];
    __syncthreads();
    products[ty][tx] = weights[17 * (first + ty + 1) + tx + 1] * nodes[ty];
    __syncthreads();
    for (int step = 2; step <= 16; step *= 2) {
        if (ty % step == 0) products[ty][tx] += products[ty + step / 2][tx];
        __syncthreads();
    }
    if (tx == 0) sums[first + ty] = products[0][ty];
}
