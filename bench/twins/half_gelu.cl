__kernel void half_gelu(__global const half *in, __global const half *bias,
                        __global half *out, int columns, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float x = vload_half(i, in) + vload_half(i % columns, bias);
    vstore_half(0.5f * x * (1 + tanh(0.79788456f * (x + 0.044715f * x * x * x))), i, out);
}
