// nvcc: --extended-lambda --use_fast_math
// Fast math: the approximate instructions, and subnormals flushed to zero.
#include "math_functions.h"

#define LIKE_HOST(expression, low, high)                                                          \
    CHECK_FUNCTION(float, expression, expression, low, high, 1e-5)

__global__ void scale(float *floats, double *doubles, float factor) {
    floats[threadIdx.x] *= factor;
    doubles[threadIdx.x] *= factor;
}

int main() {
    LIKE_HOST(exp(x), -10, 10);
    LIKE_HOST(log(x), 0.01, 1e6);
    LIKE_HOST(sin(x) + 2 * cos(x), -3, 3);
    LIKE_HOST(pow(x, 2.5f), 0.1, 9);
    LIKE_HOST(sqrt(x) + 3 / x, 0.001, 1000);
    CHECK_FUNCTION(float, __saturatef(x), fminl(fmaxl(x, 0), 1), -1, 2, 0);

    // Only single precision is flushed.
    Array<float> floats(2, [](int i) { return i ? 0x1p-126f : 1.0f; });
    Array<double> doubles(2, [](int i) { return i ? 0x1p-1022 : 1.0; });
    scale<<<1, 2>>>(floats.device, doubles.device, 0.5f);
    CHECK_EACH(floats, i ? 0 : 0.5f);
    CHECK_EACH(doubles, i ? 0x1p-1023 : 0.5);
}
