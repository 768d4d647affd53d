__kernel void layer_norm(__global const float *in, __global const float *gains,
                         __global float *out, int columns) {
    __local float sums[256];
    __local float squares[256];
    int t = get_local_id(0), first = get_group_id(0) * columns;
    float sum = 0, square = 0;
    for (int c = t; c < columns; c += get_local_size(0)) {
        sum += in[first + c];
        square += in[first + c] * in[first + c];
    }
    sums[t] = sum, squares[t] = square;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
        if (t < step) sums[t] += sums[t + step], squares[t] += squares[t + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    float mean = sums[0] / columns, scale = rsqrt(squares[0] / columns - mean * mean + 1e-5f);
    for (int c = t; c < columns; c += get_local_size(0))
        out[first + c] = (in[first + c] - mean) * scale * gains[c];
}
