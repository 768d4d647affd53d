__global__ void atax(const float *matrix, const float *x, float *y, int rows, int columns) {
    int j = blockIdx.x * blockDim.x + threadIdx.x;
    if (j >= columns) return;
    y[j] = 0;
    for (int i = 0; i < rows; i++) y[j] += matrix[i * columns + j] * x[i];
}
