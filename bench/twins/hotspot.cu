#define TILE 16

__global__ void hotspot(const float *heat, const float *power, float *out, int n) {
    __shared__ float tile[TILE][TILE];
    int tx = threadIdx.x, ty = threadIdx.y;
    int x = (TILE - 2) * blockIdx.x - 1 + tx, y = (TILE - 2) * blockIdx.y - 1 + ty;
    bool inside = x >= 0 && x < n && y >= 0 && y < n;
    if (inside) tile[ty][tx] = heat[y * n + x];
    __syncthreads();
    if (!inside || tx == 0 || ty == 0 || tx == TILE - 1 || ty == TILE - 1) return;
    int west = x > 0 ? tx - 1 : tx, east = x < n - 1 ? tx + 1 : tx;
    int north = y > 0 ? ty - 1 : ty, south = y < n - 1 ? ty + 1 : ty;
    float own = tile[ty][tx];
    float around = tile[ty][west] + tile[ty][east] + tile[north][tx] + tile[south][tx];
    out[y * n + x] = own + 0.1f * (power[y * n + x] + around - 4 * own + 0.01f * (80 - own));
}
