__kernel void radix_count(__global const unsigned *keys, __global int *totals, int shift,
                          int each) {
    __local int partial[256];
    int t = get_local_id(0), counts[16];
    for (int digit = 0; digit < 16; digit++) counts[digit] = 0;
    for (int i = t; i < each; i += 256) counts[keys[get_group_id(0) * each + i] >> shift & 15]++;
    for (int digit = 0; digit < 16; digit++) {
        partial[t] = counts[digit];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int step = 128; step > 0; step /= 2) {
            if (t < step) partial[t] += partial[t + step];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        if (t == 0) totals[get_group_id(0) * 16 + digit] = partial[0];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
