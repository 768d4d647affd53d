#define BLOCK 256

__global__ void pathfinder(const int *wall, const int *before, int *after, int columns, int steps) {
    __shared__ int last[BLOCK];
    __shared__ int next[BLOCK];
    int t = threadIdx.x;
    int x = (BLOCK - 2 * steps) * blockIdx.x - steps + t;
    bool inside = x >= 0 && x < columns;
    if (inside) last[t] = before[x];
    __syncthreads();
    int west = x > 0 ? t - 1 : t, east = x < columns - 1 ? t + 1 : t;
    bool done = false;
    for (int i = 0; i < steps; i++) {
        done = inside && t > i && t < BLOCK - i - 1;
        if (done) next[t] = min(min(last[west], last[t]), last[east]) + wall[i * columns + x];
        __syncthreads();
        if (done) last[t] = next[t];
        __syncthreads();
    }
    if (done) after[x] = next[t];
}
