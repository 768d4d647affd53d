__kernel void fft_pass(__global const float2 *in, __global float2 *out, int span, int pairs) {
    int i = get_global_id(0);
    int k = i & (span - 1), to = 2 * (i - k) + k;
    float angle = -3.14159265f * k / span, c = cos(angle), s = sin(angle);
    float2 a = in[i], b = in[i + pairs], sum, difference;
    float x = b.x * c - b.y * s, y = b.x * s + b.y * c;
    sum.x = a.x + x, sum.y = a.y + y;
    difference.x = a.x - x, difference.y = a.y - y;
    out[to] = sum;
    out[to + span] = difference;
}
