// nvcc: -arch=sm_80
// Which products are fused with a sum when neither has a rounding modifier.
#include "check.h"
#include <cuda_fp16.h>

const int COUNT = 256;

// Each kernel computes d from a, b, c and e, and may keep something in `other`.
#define KERNEL(name, text)                                                                        \
    __global__ void name(const uint4 *in, uint32_t *out) {                                        \
        uint4 x = in[threadIdx.x];                                                                \
        asm("{ .reg .b32 a, b, c, e, t, u, d, other; mov.b32 other, 0; mov.b32 a, %2;"            \
            "mov.b32 b, %3; mov.b32 c, %4; mov.b32 e, %5;" text                                   \
            "mov.b32 %0, d; mov.b32 %1, other; }"                                                 \
            : "=r"(out[threadIdx.x]), "=r"(out[COUNT + threadIdx.x])                              \
            : "r"(x.x), "r"(x.y), "r"(x.z), "r"(x.w));                                            \
    }

KERNEL(minus, "mul.f32 t, a, b; sub.f32 d, t, c;")
KERNEL(negated, "mul.f32 t, a, b; neg.f32 u, t; mov.b32 t, u; sub.f32 d, c, t;")
KERNEL(flushed, "mul.ftz.f32 t, a, b; neg.ftz.f32 u, t; mov.b32 t, u; sub.ftz.f32 d, c, t;")
KERNEL(two_products, "mul.f32 t, a, b; mul.f32 u, c, e; sub.f32 d, u, t;")
KERNEL(two_sums, "mul.f32 t, a, b; sub.f32 d, c, t; add.f32 other, t, e;")
KERNEL(one_shared, "mul.f32 t, a, b; mul.f32 u, c, e; add.f32 d, t, u; add.f32 other, t, e;")
KERNEL(kept, "mul.f32 other, a, b; sub.f32 d, other, c;")
KERNEL(rounded, "mul.f32 t, a, b; sub.rn.f32 d, t, c;")
KERNEL(half_flushing, "mul.ftz.f32 t, a, b; sub.f32 d, t, c;")
KERNEL(halves_fused, "mul.f16x2 t, a, b; sub.f16x2 d, c, t;")
KERNEL(halves_kept, "mul.f16x2 other, a, b; sub.f16x2 d, other, c;")

__global__ void doubles(double *numbers) {
    double *own = numbers + 3 * threadIdx.x;
    asm("{ .reg .f64 t; mul.f64 t, %0, %1; sub.f64 %0, t, %2; }"
        : "+d"(own[0]) : "d"(own[1]), "d"(own[2]));
}

template <class Formula> void check_floats(void kernel(const uint4 *, uint32_t *), Formula formula) {
    Array<float> in(4 * COUNT, [](int i) { return 1 + fraction(i); }), out(2 * COUNT);
    kernel<<<1, COUNT>>>((uint4 *)in.device, (uint32_t *)out.device);
    out.download();
    for (int i = 0; i < COUNT; i++)
        CHECK_CLOSE(out[i], formula(in[4 * i], in[4 * i + 1], in[4 * i + 2], in[4 * i + 3]), 0);
}

template <class Formula> void check_halves(void kernel(const uint4 *, uint32_t *), Formula formula) {
    Array<__half> in(8 * COUNT, [](int i) { return __half(1 + fraction(i)); }), out(4 * COUNT);
    kernel<<<1, COUNT>>>((uint4 *)in.device, (uint32_t *)out.device);
    out.download();
    for (int i = 0; i < 2 * COUNT; i++) {
        __half *x = &in[i / 2 * 8 + i % 2];
        CHECK_CLOSE((float)out[i], (float)__half(formula(x[0], x[2], x[4])), 0);
    }
}

#define FORMULA(...) [](float a, float b, float c, float e = 0) { return __VA_ARGS__; }

int main() {
    check_floats(minus, FORMULA(fmaf(a, b, -c)));
    check_floats(negated, FORMULA(fmaf(a, b, c)));
    check_floats(flushed, FORMULA(a * b + c));
    check_floats(two_products, FORMULA(fmaf(c, e, -(a * b))));
    check_floats(two_sums, FORMULA(fmaf(-a, b, c)));
    check_floats(one_shared, FORMULA(fmaf(c, e, a * b)));
    for (auto unfused : {kept, rounded, half_flushing}) check_floats(unfused, FORMULA(a * b - c));
    // A float holds these sums exactly.
    check_halves(halves_fused, FORMULA(c - a * b));
    check_halves(halves_kept, FORMULA((float)__half(a * b) - c));

    auto number = [](int i) { return 1 + fraction(i) / 3.; };
    Array<double> numbers(3 * COUNT, number);
    doubles<<<1, COUNT>>>(numbers.device);
    numbers.download();
    for (int i = 0; i < 3 * COUNT; i += 3)
        CHECK_CLOSE(numbers[i], fma(number(i), number(i + 1), -number(i + 2)), 0);
}
