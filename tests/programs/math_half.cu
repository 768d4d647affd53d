// nvcc: -arch=sm_80
// Half and bfloat16 arithmetic, against the host's arithmetic in double, rounded once.
#include "check.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

const int n = 1024, operations = 6;

template <class Single, class Pair> __global__ void compute(const float *in, Single *out) {
    int i = global_index();
    Single a = in[i], b = in[i + 1], c = in[i + 2];
    Pair fused = __hfma2(Pair(a, b), Pair(b, c), Pair(c, a));
    Single results[] = {a + b, a * b, fused.x, fused.y, __hmax(a, -b), a < b ? __habs(c) : c};
    for (int k = 0; k < operations; k++) out[k * n + i] = results[k];
}

template <class Single, class Pair> void check_type() {
    Array<float> in(n + 2, [](int i) { return ldexpf(fraction(i) - 0.5f, i / 48 - 14); });
    Array<Single> out(n * operations);
    compute<Single, Pair><<<n / 64, 64>>>(in.device, out.device);
    out.download();
    for (int i = 0; i < n; i++) {
        double a = (float)Single(in[i]), b = (float)Single(in[i + 1]), c = (float)Single(in[i + 2]);
        double exact[] = {a + b, a * b, a * b + c, b * c + a, fmax(a, -b), a < b ? fabs(c) : c};
        for (int k = 0; k < operations; k++)
            if ((float)out[k * n + i] != (float)Single(exact[k]))
                FAIL("operation %d, input %d: %a, not %a", k, i, (float)out[k * n + i], exact[k]);
    }
}

int main() {
    check_type<__half, __half2>();
    check_type<__nv_bfloat16, __nv_bfloat162>();
}
