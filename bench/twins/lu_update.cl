#define TILE 16

__kernel void lu_update(__global float *matrix, int n) {
    __local float above[TILE][TILE];
    __local float beside[TILE][TILE];
    int tx = get_local_id(0), ty = get_local_id(1);
    int row = (get_group_id(1) + 1) * TILE + ty, column = (get_group_id(0) + 1) * TILE + tx;
    above[ty][tx] = matrix[ty * n + column];
    beside[ty][tx] = matrix[row * n + tx];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int k = 0; k < TILE; k++) sum += beside[ty][k] * above[k][tx];
    matrix[row * n + column] -= sum;
}
