#define TILE 16
#define RADIUS 2
#define SPAN (TILE + 2 * RADIUS)

__global__ void blur_tiled(const float *in, float *out, int n) {
    __shared__ float tile[SPAN][SPAN];
    int tx = threadIdx.x, ty = threadIdx.y;
    int left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    for (int i = ty * TILE + tx; i < SPAN * SPAN; i += TILE * TILE) {
        int row = top + i / SPAN - RADIUS, column = left + i % SPAN - RADIUS;
        bool inside = row >= 0 && row < n && column >= 0 && column < n;
        tile[i / SPAN][i % SPAN] = inside ? in[row * n + column] : 0;
    }
    __syncthreads();
    float sum = 0;
    for (int dy = 0; dy <= 2 * RADIUS; dy++)
        for (int dx = 0; dx <= 2 * RADIUS; dx++) sum += tile[ty + dy][tx + dx];
    if (left + tx < n && top + ty < n) out[(top + ty) * n + left + tx] = sum / 25;
}
