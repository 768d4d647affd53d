__kernel void scan(__global const int *in, __global int *out) {
    __local int sums[256];
    int t = get_local_id(0);
    int i = get_global_id(0);
    sums[t] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int offset = 1; offset < get_local_size(0); offset *= 2) {
        int before = t >= offset ? sums[t - offset] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[t] += before;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[i] = sums[t];
}
