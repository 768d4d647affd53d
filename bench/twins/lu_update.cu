#define TILE 16

__global__ void lu_update(float *matrix, int n) {
    __shared__ float above[TILE][TILE];
    __shared__ float beside[TILE][TILE];
    int tx = threadIdx.x, ty = threadIdx.y;
    int row = (blockIdx.y + 1) * TILE + ty, column = (blockIdx.x + 1) * TILE + tx;
    above[ty][tx] = matrix[ty * n + column];
    beside[ty][tx] = matrix[row * n + tx];
    __syncthreads();
    float sum = 0;
    for (int k = 0; k < TILE; k++) sum += beside[ty][k] * above[k][tx];
    matrix[row * n + column] -= sum;
}
