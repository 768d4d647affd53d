// nvcc: --extended-lambda
// Single-precision device math, which nvcc inlines from its own library.
#include "math_functions.h"

#define LIKE_HOST(expression, low, high)                                                          \
    CHECK_FUNCTION(float, expression, expression, low, high, 1e-6)

int main() {
    LIKE_HOST(exp(x), -20, 80);
    LIKE_HOST(log(x) + log1p(x) + log2(x), 1, 1e6);
    LIKE_HOST(sin(x), -10, 10);
    // Large arguments take a slow path, with a table and a local array.
    LIKE_HOST(cos(x), -1e6, 1e9);
    LIKE_HOST(tan(x), -1.5, 1.5);
    LIKE_HOST(atan2(x, 1 - x), -4, 4);
    LIKE_HOST(acos(x), -1, 1);
    LIKE_HOST(pow(x, x), 0.1, 9);
    LIKE_HOST(tanh(x) + erf(x), -4, 4);
    LIKE_HOST(lgamma(x), 3, 50);
    LIKE_HOST(cbrt(x) + sqrt(x) + 1 / x, 0.001, 1000);
    LIKE_HOST(fmod(x, 3.25f) + floor(x) + round(x), -1000, 1000);
    CHECK_FUNCTION(float, rsqrtf(x), 1 / sqrtl(x), 1e-6, 4, 1e-6);
}
