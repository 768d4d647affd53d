__kernel void ellpack(__global const float *values, __global const int *columns,
                      __global const int *lengths, __global const float *x, __global float *y,
                      int rows) {
    int row = get_global_id(0);
    if (row >= rows) return;
    float sum = 0;
    for (int k = 0; k < lengths[row]; k++)
        sum += values[k * rows + row] * x[columns[k * rows + row]];
    y[row] = sum;
}
