__kernel void mandelbrot(__global int *counts, int n, int limit) {
    int column = get_global_id(0);
    int row = get_global_id(1);
    if (column >= n || row >= n) return;
    float cx = -2 + 3.0f * column / n, cy = -1.5f + 3.0f * row / n;
    float x = 0, y = 0;
    int count = 0;
    while (count < limit && x * x + y * y <= 4) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
        count++;
    }
    counts[row * n + column] = count;
}
