// Conversions that saturate, and what becomes of NaN, infinities, zeros and subnormals.
#include "check.h"

#include <climits>

const float inputs[] = {0.0f,  -0.0f,  0.5f, 1.5f,  2.5f,   -2.5f,    -0.7f,     1e-40f,
                        3e9f, -3e9f, 5e9f, 1e19f, -1e19f, INFINITY, -INFINITY, NAN};
const int n = sizeof inputs / sizeof *inputs;

struct Results {
    int nearest, down, up, truncated, classes;
    unsigned natural;
    long long wide;
    float smaller, doubled;
};

__global__ void convert(const float *in, Results *out) {
    float x = in[threadIdx.x];
    out[threadIdx.x] = {__float2int_rn(x), __float2int_rd(x), __float2int_ru(x), __float2int_rz(x),
                        isnan(x) + 2 * isinf(x) + 4 * (x < 1) + 8 * !(x >= 1) + 16 * (x == 0),
                        __float2uint_rz(x), __float2ll_rz(x), fminf(x, 1), x * 2};
}

long long saturate(long double x, long long low, long long high, long long if_nan = 0) {
    return std::isnan(x) ? if_nan : x < low ? low : x > high ? high : (long long)x;
}

int main() {
    Array<float> in(n, [](int i) { return inputs[i]; });
    Array<Results> out(n);
    convert<<<1, n>>>(in.device, out.device);
    out.download();
    for (int i = 0; i < n; i++) {
        float x = inputs[i];
        CHECK_EQUAL(out[i].nearest, saturate(rintf(x), INT_MIN, INT_MAX));
        CHECK_EQUAL(out[i].down, saturate(floorf(x), INT_MIN, INT_MAX));
        CHECK_EQUAL(out[i].up, saturate(ceilf(x), INT_MIN, INT_MAX));
        CHECK_EQUAL(out[i].truncated, saturate(x, INT_MIN, INT_MAX));
        CHECK_EQUAL(out[i].natural, saturate(x, 0, UINT_MAX));
        CHECK_EQUAL(out[i].wide, saturate(x, LLONG_MIN, LLONG_MAX, LLONG_MIN));
        CHECK_EQUAL(out[i].classes, std::isnan(x) + 2 * std::isinf(x) + 4 * (x < 1) +
                                        8 * !(x >= 1) + 16 * (x == 0));
        CHECK(out[i].smaller == (x < 1 ? x : 1));
        CHECK(std::isnan(x) ? std::isnan(out[i].doubled) : out[i].doubled == x * 2);
        CHECK(std::isnan(x) || std::signbit(out[i].doubled) == std::signbit(x));
    }
}
