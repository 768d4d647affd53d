__kernel void softmax(__global const float *in, __global float *out, int columns) {
    __local float partial[128];
    int t = get_local_id(0);
    in += get_group_id(0) * columns;
    out += get_group_id(0) * columns;

    float largest = -INFINITY;
    for (int c = t; c < columns; c += get_local_size(0)) largest = fmax(largest, in[c]);
    partial[t] = largest;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = get_local_size(0) / 2; step > 0; step >>= 1) {
        if (t < step) partial[t] = fmax(partial[t], partial[t + step]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    largest = partial[0];
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0;
    for (int c = t; c < columns; c += get_local_size(0)) sum += out[c] = exp(in[c] - largest);
    partial[t] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = get_local_size(0) / 2; step > 0; step >>= 1) {
        if (t < step) partial[t] += partial[t + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    float scale = 1 / partial[0];
    for (int c = t; c < columns; c += get_local_size(0)) out[c] *= scale;
}
