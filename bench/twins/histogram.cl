__kernel void histogram(__global const unsigned char *in, __global unsigned int *bins, int n) {
    __local unsigned int counts[256];
    int t = get_local_id(0);
    int first = get_global_id(0);
    counts[t] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = first; i < n; i += get_global_size(0)) atomic_add(&counts[in[i]], 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&bins[t], counts[t]);
}
