__global__ void ellpack(const float *values, const int *columns, const int *lengths, const float *x,
                        float *y, int rows) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    float sum = 0;
    for (int k = 0; k < lengths[row]; k++)
        sum += values[k * rows + row] * x[columns[k * rows + row]];
    y[row] = sum;
}
