__kernel void reduction(__global const float *in, __global float *sums, int n) {
    __local float partial[256];
    int t = get_local_id(0);
    int i = get_group_id(0) * get_local_size(0) * 2 + t;
    float sum = i < n ? in[i] : 0;
    if (i + get_local_size(0) < n) sum += in[i + get_local_size(0)];
    partial[t] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = get_local_size(0) / 2; step > 0; step >>= 1) {
        if (t < step) partial[t] += partial[t + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (t == 0) sums[get_group_id(0)] = partial[0];
}
