// nvcc: -Xcompiler -frounding-math
// Arithmetic in each rounding mode, bit for bit as the host's floating-point unit does it.
#include "check.h"

#include <cfenv>

const int n = 2048, operations = 7;

#define DEFINE_KERNEL(mode)                                                                       \
    __global__ void round_##mode(const double *in, float *floats, double *doubles) {              \
        int i = global_index();                                                                   \
        double x = in[i], y = in[i + 1], z = in[i + 2];                                           \
        float a = x, b = y, c = z, *f = floats + i * operations;                                  \
        double *d = doubles + i * operations;                                                     \
        long long bits = __double_as_longlong(x);                                                 \
        f[0] = __fadd_##mode(a, b), d[0] = __dadd_##mode(x, y);                                   \
        f[1] = __fmul_##mode(a, b), d[1] = __dmul_##mode(x, y);                                   \
        f[2] = __fdiv_##mode(a, b), d[2] = __ddiv_##mode(x, y);                                   \
        f[3] = __fmaf_##mode(a, b, c), d[3] = __fma_##mode(x, y, z);                              \
        f[4] = __fsqrt_##mode(fabsf(a)), d[4] = __dsqrt_##mode(fabs(x));                          \
        f[5] = __int2float_##mode(bits), d[5] = __ll2double_##mode(bits);                         \
        f[6] = __double2float_##mode(x), d[6] = __drcp_##mode(x);                                 \
    }
DEFINE_KERNEL(rn)
DEFINE_KERNEL(rz)
DEFINE_KERNEL(ru)
DEFINE_KERNEL(rd)

void check_mode(void (*kernel)(const double *, float *, double *), int mode) {
    // In single precision, products range from subnormal to overflowing.
    Array<double> in(n + 2, [](int i) {
        return ldexp(fraction(i) / 3.0 - 0.17, i / 16 - 64 + (int)(scramble(i) % 12));
    });
    Array<float> floats(n * operations);
    Array<double> doubles(n * operations);
    kernel<<<n / 128, 128>>>(in.device, floats.device, doubles.device);
    floats.download(), doubles.download();
    for (int i = 0; i < n; i++) {
        volatile double x = in[i], y = in[i + 1], z = in[i + 2];
        volatile float a = x, b = y, c = z;
        volatile long long bits = ((long long *)in.host)[i];
        fesetround(mode);
        volatile float f[] = {a + b, a * b, a / b, fmaf(a, b, c), sqrtf(fabsf(a)), (float)(int)bits,
                              (float)x};
        volatile double d[] = {x + y, x * y, x / y, fma(x, y, z), sqrt(fabs(x)), (double)bits,
                               1 / x};
        fesetround(FE_TONEAREST);
        for (int k = 0; k < operations; k++) {
            float single = floats[i * operations + k];
            double full = doubles[i * operations + k];
            if (single != f[k] || full != d[k])
                FAIL("mode %#x, operation %d, input %d: %a and %a, not %a and %a", mode, k, i,
                     single, full, f[k], d[k]);
        }
    }
}

int main() {
    check_mode(round_rn, FE_TONEAREST);
    check_mode(round_rz, FE_TOWARDZERO);
    check_mode(round_ru, FE_UPWARD);
    check_mode(round_rd, FE_DOWNWARD);
}
