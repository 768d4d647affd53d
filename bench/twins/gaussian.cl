__kernel void gaussian(__global const float *multipliers, __global float *matrix, int n,
                       int pivot) {
    int row = get_global_id(0);
    int column = get_global_id(1);
    if (row >= n - 1 - pivot || column >= n - pivot) return;
    row += pivot + 1;
    column += pivot;
    matrix[row * n + column] -= multipliers[row * n + pivot] * matrix[pivot * n + column];
}
