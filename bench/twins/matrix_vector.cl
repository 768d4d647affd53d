__kernel void matrix_vector(__global const float *matrix, __global const float *x,
                            __global float *y, int n) {
    int row = get_global_id(0);
    if (row >= n) return;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += matrix[row * n + k] * x[k];
    y[row] = sum;
}
