// nvcc: --extended-lambda
// Double-precision device math, which nvcc inlines from its own library.
#include "math_functions.h"

#define LIKE_HOST(expression, low, high)                                                          \
    CHECK_FUNCTION(double, expression, expression, low, high, 2e-15)

int main() {
    LIKE_HOST(exp(x), -20, 700);
    LIKE_HOST(log(x) + log10(x), 1, 1e12);
    LIKE_HOST(sin(x), -10, 10);
    // Large arguments take a slow path, which is a real call.
    LIKE_HOST(cos(x), -1e9, 1e15);
    LIKE_HOST(atan(x), -50, 50);
    LIKE_HOST(asin(x), -1, 1);
    LIKE_HOST(pow(x, x), 0.1, 30);
    LIKE_HOST(sinh(x) + erfc(x), 0, 6);
    LIKE_HOST(cbrt(x) + hypot(x, x) + 1 / x, 0.001, 1000);
    LIKE_HOST(fmod(x, 3.25) + ceil(x) + rint(x), -1e6, 1e6);
    CHECK_FUNCTION(double, rsqrt(x), 1 / sqrtl(x), 1e-6, 4, 2e-15);
}
