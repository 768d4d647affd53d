#define STEPS 255

__kernel void binomial(__global const float *spots, __global float *prices, float strike,
                       float rise, float up, float down) {
    __local float values[STEPS + 1];
    __local float earlier[STEPS + 1];
    int t = get_local_id(0);
    values[t] = fmax(spots[get_group_id(0)] * exp(rise * (2 * t - STEPS)) - strike, 0.0f);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = STEPS; step > 0; step--) {
        if (t < step) earlier[t] = up * values[t + 1] + down * values[t];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t < step) values[t] = earlier[t];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (t == 0) prices[get_group_id(0)] = values[0];
}
