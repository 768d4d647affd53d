#define TILE 16
#define RADIUS 2
#define SPAN (TILE + 2 * RADIUS)

__kernel void blur_tiled(__global const float *in, __global float *out, int n) {
    __local float tile[SPAN][SPAN];
    int tx = get_local_id(0), ty = get_local_id(1);
    int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    for (int i = ty * TILE + tx; i < SPAN * SPAN; i += TILE * TILE) {
        int row = top + i / SPAN - RADIUS, column = left + i % SPAN - RADIUS;
        bool inside = row >= 0 && row < n && column >= 0 && column < n;
        tile[i / SPAN][i % SPAN] = inside ? in[row * n + column] : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int dy = 0; dy <= 2 * RADIUS; dy++)
        for (int dx = 0; dx <= 2 * RADIUS; dx++) sum += tile[ty + dy][tx + dx];
    if (left + tx < n && top + ty < n) out[(top + ty) * n + left + tx] = sum / 25;
}
