// nvcc: --extended-lambda
// The approximate instructions, and the library functions built on them, keep to the bounds that
// NVIDIA documents. Tries every 4099th float, or every Nth given N, and prints the worst errors.
#include "check.h"

enum Unit { LAST_PLACES, ABSOLUTE, ABSOLUTE_BELOW_ONE, RELATIVE };

__device__ float error(Unit unit, float got, double truth) {
    if (got == (float)truth && isinf(got) || isnan(got) && isnan(truth)) return 0;
    double scales[] = {ldexp(1.0, max(ilogb(truth), -126) - 23), 1, fmax(fabs(truth), 1.0),
                       fmax(fabs(truth), 0x1p-126)};
    float distance = fabs(got - truth) / scales[unit];
    return isnan(distance) ? INFINITY : distance;
}

template <class Error> __global__ void sweep(unsigned stride, Error error_at, float *worst) {
    float own = 0;
    uint64_t step = (uint64_t)stride * gridDim.x * blockDim.x;
    for (uint64_t bits = (uint64_t)stride * global_index(); bits >> 32 == 0; bits += step)
        own = fmaxf(own, error_at(__uint_as_float(bits)));
    atomicMax((int *)worst, __float_as_int(own));
}

#define INSTRUCTION(name)                                                                         \
    [](float a) {                                                                                 \
        asm(name ".approx.f32 %0, %0;" : "+f"(a));                                                \
        return a;                                                                                 \
    }

#define BOUND(function, truth, limit, unit, bound)                                                \
    do {                                                                                          \
        Array<float> worst(1);                                                                    \
        auto error_at = [] __device__(float a) {                                                  \
            double x = a;                                                                         \
            return fabs(x) > limit ? 0 : error(unit, function(a), truth);                         \
        };                                                                                        \
        sweep<<<256, 128>>>(stride, error_at, worst.device);                                      \
        printf("%-22s %-18s %.3g\n", #function, #unit, worst.download()[0]);                      \
        CHECK(worst[0] <= bound);                                                                 \
    } while (0)

int main(int count, char **arguments) {
    unsigned stride = count > 1 ? atoi(arguments[1]) : 4099;
    // A bound of N places counts from the correctly rounded result, half a place from the truth.
    BOUND(INSTRUCTION("ex2"), exp2(x), INFINITY, LAST_PLACES, 2.5);
    BOUND(INSTRUCTION("lg2"), log2(x), INFINITY, ABSOLUTE_BELOW_ONE, exp2(-22));
    BOUND(INSTRUCTION("sin"), sin(x), M_PI, ABSOLUTE, exp2(-21.41));
    BOUND(INSTRUCTION("cos"), cos(x), M_PI, ABSOLUTE, exp2(-21.19));
    BOUND(INSTRUCTION("tanh"), tanh(x), INFINITY, RELATIVE, exp2(-11));
    BOUND(INSTRUCTION("rcp"), 1 / x, INFINITY, LAST_PLACES, 1.5);
    BOUND(INSTRUCTION("rsqrt"), 1 / sqrt(x), INFINITY, RELATIVE, exp2(-22.9));
    BOUND(expf, exp(x), INFINITY, LAST_PLACES, 2.5);
    BOUND(tanhf, tanh(x), INFINITY, LAST_PLACES, 2.5);
    BOUND(erff, erf(x), INFINITY, LAST_PLACES, 2.5);
    BOUND(cbrtf, cbrt(x), INFINITY, LAST_PLACES, 1.5);
}
