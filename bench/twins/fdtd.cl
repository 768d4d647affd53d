__kernel void fdtd(__global const double *ex, __global const double *ey, __global double *hz,
                   int rows, int columns) {
    int j = get_global_id(0);
    int i = get_global_id(1);
    if (i >= rows - 1 || j >= columns - 1) return;
    int at = i * columns + j;
    hz[at] -= 0.7 * (ex[at + 1] - ex[at] + ey[at + columns] - ey[at]);
}
