__global__ void fft_pass(const float2 *in, float2 *out, int span, int pairs) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int k = i & (span - 1), to = 2 * (i - k) + k;
    float angle = -3.14159265f * k / span, c = cosf(angle), s = sinf(angle);
    float2 a = in[i], b = in[i + pairs], sum, difference;
    float x = b.x * c - b.y * s, y = b.x * s + b.y * c;
    sum.x = a.x + x, sum.y = a.y + y;
    difference.x = a.x - x, difference.y = a.y - y;
    out[to] = sum;
    out[to + span] = difference;
}
