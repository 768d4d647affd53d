#define TILE 32

__kernel void needleman_wunsch(__global const int *matches, __global int *scores, int columns,
                               int diagonal, int first) {
    __local int cells[TILE + 1][TILE + 1];
    __local int gains[TILE][TILE];
    int t = get_local_id(0), across = first + get_group_id(0);
    int corner = (diagonal - across) * TILE * columns + across * TILE;
    for (int y = 0; y < TILE; y++) gains[y][t] = matches[corner + (y + 1) * columns + t + 1];
    if (t == 0) cells[0][0] = scores[corner];
    cells[t + 1][0] = scores[corner + (t + 1) * columns];
    cells[0][t + 1] = scores[corner + t + 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int wave = 0; wave < 2 * TILE - 1; wave++) {
        int y = wave - t;
        if (y >= 0 && y < TILE)
            cells[y + 1][t + 1] =
                max(cells[y][t] + gains[y][t], max(cells[y + 1][t], cells[y][t + 1]) - 10);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int y = 1; y <= TILE; y++) scores[corner + y * columns + t + 1] = cells[y][t + 1];
}
