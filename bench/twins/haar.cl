#define SIZE 512

__kernel void haar(__global const float *in, __global float *out) {
    __local float signal[SIZE];
    int t = get_local_id(0), first = get_group_id(0) * SIZE;
    signal[t] = in[first + t];
    signal[t + SIZE / 2] = in[first + t + SIZE / 2];
    for (int count = SIZE / 2; count > 0; count /= 2) {
        float even = 0, odd = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t < count) even = signal[2 * t], odd = signal[2 * t + 1];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t < count) {
            signal[t] = (even + odd) * 0.70710678f;
            out[first + count + t] = (even - odd) * 0.70710678f;
        }
    }
    if (t == 0) out[first] = signal[0];
}
