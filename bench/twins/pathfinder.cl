#define BLOCK 256

__kernel void pathfinder(__global const int *wall, __global const int *before,
                         __global int *after, int columns, int steps) {
    __local int last[BLOCK];
    __local int next[BLOCK];
    int t = get_local_id(0);
    int x = (BLOCK - 2 * steps) * get_group_id(0) - steps + t;
    bool inside = x >= 0 && x < columns;
    if (inside) last[t] = before[x];
    barrier(CLK_LOCAL_MEM_FENCE);
    int west = x > 0 ? t - 1 : t, east = x < columns - 1 ? t + 1 : t;
    bool done = false;
    for (int i = 0; i < steps; i++) {
        done = inside && t > i && t < BLOCK - i - 1;
        if (done) next[t] = min(min(last[west], last[t]), last[east]) + wall[i * columns + x];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (done) last[t] = next[t];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (done) after[x] = next[t];
}
