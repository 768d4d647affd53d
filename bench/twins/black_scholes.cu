// Abramowitz and Stegun, formula 26.2.17.
__device__ float normal_cdf(float d) {
    float k = 1 / (1 + 0.2316419f * fabsf(d));
    float series = k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f +
                   k * (-1.821255978f + k * 1.330274429f))));
    float tail = 0.39894228f * expf(-0.5f * d * d) * series;
    return d > 0 ? 1 - tail : tail;
}

__global__ void black_scholes(const float *spot, const float *strike,
                              const float *years, float *call,
                              float rate, float volatility, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float s = spot[i], x = strike[i], t = years[i];
    float spread = volatility * sqrtf(t);
    float d = (logf(s / x) + (rate + 0.5f * volatility * volatility) * t) / spread;
    call[i] = s * normal_cdf(d) - x * expf(-rate * t) * normal_cdf(d - spread);
}
