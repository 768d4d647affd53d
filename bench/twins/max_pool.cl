__kernel void max_pool(__global const float *in, __global float *out, int side, int pooled,
                       int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    int x = i % pooled, y = i / pooled % pooled, plane = i / pooled / pooled;
    float largest = -1e30f;
    for (int row = 2 * y; row < min(2 * y + 3, side); row++)
        for (int column = 2 * x; column < min(2 * x + 3, side); column++)
            largest = fmax(largest, in[(plane * side + row) * side + column]);
    out[i] = largest;
}
