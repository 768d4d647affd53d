__kernel void atax(__global const float *matrix, __global const float *x, __global float *y,
                   int rows, int columns) {
    int j = get_global_id(0);
    if (j >= columns) return;
    y[j] = 0;
    for (int i = 0; i < rows; i++) y[j] += matrix[i * columns + j] * x[i];
}
