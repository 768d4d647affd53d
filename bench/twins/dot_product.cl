__kernel void dot_product(__global const float *x, __global const float *y, __global float *sums,
                          int n) {
    __local float partial[256];
    int t = get_local_id(0);
    int first = get_global_id(0);
    float sum = 0;
    for (int i = first; i < n; i += get_global_size(0)) sum += x[i] * y[i];
    partial[t] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 128; step > 0; step >>= 1) {
        if (t < step) partial[t] += partial[t + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (t == 0) sums[get_group_id(0)] = partial[0];
}
