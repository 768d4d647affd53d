__kernel void rank_update(__global const float *u, __global const float *v,
                          __global float *matrix, int n) {
    int j = get_global_id(0);
    int i = get_global_id(1);
    if (i < n && j < n) matrix[i * n + j] += u[i] * v[j] + u[n + i] * v[n + j];
}
