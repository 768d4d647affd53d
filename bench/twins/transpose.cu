#define TILE 32
#define ROWS 8

__global__ void transpose(const float *in, float *out, int n) {
    __shared__ float tile[TILE][TILE + 1];
    int x = threadIdx.x, y = threadIdx.y;
    int left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    for (int j = 0; j < TILE; j += ROWS) tile[y + j][x] = in[(top + y + j) * n + left + x];
    __syncthreads();
    for (int j = 0; j < TILE; j += ROWS) out[(left + y + j) * n + top + x] = tile[x][y + j];
}
