#define RADIUS 3
#define WIDTH (2 * RADIUS + 1)

__kernel void convolution(__global const float *in, __global const float *weights,
                          __global float *out, int n) {
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x >= n || y >= n) return;
    float sum = 0;
    for (int dy = -RADIUS; dy <= RADIUS; dy++)
        for (int dx = -RADIUS; dx <= RADIUS; dx++) {
            int row = y + dy, column = x + dx;
            if (row >= 0 && row < n && column >= 0 && column < n)
                sum += in[row * n + column] * weights[(dy + RADIUS) * WIDTH + dx + RADIUS];
        }
    out[y * n + x] = sum;
}
