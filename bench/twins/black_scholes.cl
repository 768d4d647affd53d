// Abramowitz and Stegun, formula 26.2.17.
float normal_cdf(float d) {
    float k = 1 / (1 + 0.2316419f * fabs(d));
    float series = k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f +
                   k * (-1.821255978f + k * 1.330274429f))));
    float tail = 0.39894228f * exp(-0.5f * d * d) * series;
    return d > 0 ? 1 - tail : tail;
}

__kernel void black_scholes(__global const float *spot, __global const float *strike,
                            __global const float *years, __global float *call,
                            float rate, float volatility, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float s = spot[i], x = strike[i], t = years[i];
    float spread = volatility * sqrt(t);
    float d = (log(s / x) + (rate + 0.5f * volatility * volatility) * t) / spread;
    call[i] = s * normal_cdf(d) - x * exp(-rate * t) * normal_cdf(d - spread);
}
