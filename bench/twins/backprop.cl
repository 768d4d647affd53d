__kernel void backprop(__global const float *inputs, __global const float *weights,
                       __global float *sums) {
    __local float nodes[16];
    __local float products[16][16];
    int tx = get_local_id(0), ty = get_local_id(1), first = 16 * get_group_id(1);
    if (tx == 0) nodes[ty] = inputs[first + ty + 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    products[ty][tx] = weights[17 * (first + ty + 1) + tx + 1] * nodes[ty];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 2; step <= 16; step *= 2) {
        if (ty % step == 0) products[ty][tx] += products[ty + step / 2][tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (tx == 0) sums[first + ty] = products[0][ty];
}
