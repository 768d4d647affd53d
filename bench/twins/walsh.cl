#define SIZE 1024

__kernel void walsh(__global const float *in, __global float *out) {
    __local float data[SIZE];
    int t = get_local_id(0), first = get_group_id(0) * SIZE;
    for (int i = t; i < SIZE; i += SIZE / 4) data[i] = in[first + i];
    for (int stride = SIZE / 4; stride > 0; stride /= 4) {
        int low = t & (stride - 1), at = (t - low) * 4 + low;
        barrier(CLK_LOCAL_MEM_FENCE);
        float a = data[at], b = data[at + stride];
        float c = data[at + 2 * stride], d = data[at + 3 * stride];
        data[at] = a + b + c + d;
        data[at + stride] = a - b + c - d;
        data[at + 2 * stride] = a + b - c - d;
        data[at + 3 * stride] = a - b - c + d;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = t; i < SIZE; i += SIZE / 4) out[first + i] = data[i];
}
