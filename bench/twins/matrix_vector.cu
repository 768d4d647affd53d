__global__ void matrix_vector(const float *matrix, const float *x, float *y, int n) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= n) return;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += matrix[row * n + k] * x[k];
    y[row] = sum;
}
