// Holds a device math function to the host's, computed in long double.
#pragma once

#include "check.h"

template <class T, class Function> __global__ void evaluate(T *values, Function function) {
    values[global_index()] = function(values[global_index()]);
}

// Compares two expressions in `x` between `low` and `high`. Needs --extended-lambda.
#define CHECK_FUNCTION(T, on_device, on_host, low, high, tolerance)                               \
    do {                                                                                          \
        auto input = [](int i) { return (T)((low) + ((high) - (low)) * (double)fraction(i)); };   \
        Array<T> values(512, input);                                                              \
        evaluate<<<4, 128>>>(values.device, [] __device__(T x) { return on_device; });            \
        values.download();                                                                        \
        for (int i = 0; i < 512; i++) {                                                           \
            long double x = input(i), expected = on_host;                                         \
            if (!(fabsl(values[i] - expected) <= (tolerance) * fmaxl(1, fabsl(expected))))        \
                FAIL("%s is %.17g at %.17Lg, not %.17Lg", #on_device, values[i], x, expected);    \
        }                                                                                         \
    } while (0)
