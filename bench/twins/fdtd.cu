__global__ void fdtd(const double *ex, const double *ey, double *hz, int rows, int columns) {
    int j = blockIdx.x * blockDim.x + threadIdx.x;
    int i = blockIdx.y * blockDim.y + threadIdx.y;
    if (i >= rows - 1 || j >= columns - 1) return;
    int at = i * columns + j;
    hz[at] -= 0.7 * (ex[at + 1] - ex[at] + ey[at + columns] - ey[at]);
}
