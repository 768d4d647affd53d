__global__ void gaussian(const float *multipliers, float *matrix, int n, int pivot) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    int column = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= n - 1 - pivot || column >= n - pivot) return;
    row += pivot + 1;
    column += pivot;
    matrix[row * n + column] -= multipliers[row * n + pivot] * matrix[pivot * n + column];
}
