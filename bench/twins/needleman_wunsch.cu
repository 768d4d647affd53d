#define TILE 32

__global__ void needleman_wunsch(const int *matches, int *scores, int columns, int diagonal,
                                 int first) {
    __shared__ int cells[TILE + 1][TILE + 1];
    __shared__ int gains[TILE][TILE];
    int t = threadIdx.x, across = first + blockIdx.x;
    int corner = (diagonal - across) * TILE * columns + across * TILE;
    for (int y = 0; y < TILE; y++) gains[y][t] = matches[corner + (y + 1) * columns + t + 1];
    if (t == 0) cells[0][0] = scores[corner];
    cells[t + 1][0] = scores[corner + (t + 1) * columns];
    cells[0][t + 1] = scores[corner + t + 1];
    __syncthreads();
    for (int wave = 0; wave < 2 * TILE - 1; wave++) {
        int y = wave - t;
        if (y >= 0 && y < TILE)
            cells[y + 1][t + 1] =
                max(cells[y][t] + gains[y][t], max(cells[y + 1][t], cells[y][t + 1]) - 10);
        __syncthreads();
    }
    for (int y = 1; y <= TILE; y++) scores[corner + y * columns + t + 1] = cells[y][t + 1];
}
