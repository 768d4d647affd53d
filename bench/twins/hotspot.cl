#define TILE 16

__kernel void hotspot(__global const float *heat, __global const float *power,
                      __global float *out, int n) {
    __local float tile[TILE][TILE];
    int tx = get_local_id(0), ty = get_local_id(1);
    int x = (TILE - 2) * get_group_id(0) - 1 + tx, y = (TILE - 2) * get_group_id(1) - 1 + ty;
    bool inside = x >= 0 && x < n && y >= 0 && y < n;
    if (inside) tile[ty][tx] = heat[y * n + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (!inside || tx == 0 || ty == 0 || tx == TILE - 1 || ty == TILE - 1) return;
    int west = x > 0 ? tx - 1 : tx, east = x < n - 1 ? tx + 1 : tx;
    int north = y > 0 ? ty - 1 : ty, south = y < n - 1 ? ty + 1 : ty;
    float own = tile[ty][tx];
    float around = tile[ty][west] + tile[ty][east] + tile[north][tx] + tile[south][tx];
    out[y * n + x] = own + 0.1f * (power[y * n + x] + around - 4 * own + 0.01f * (80 - own));
}
