// A radix-2 FFT in shared memory, against the definition of the transform.
#include "check.h"

#include <complex>
#include <cuComplex.h>

const int levels = 8, n = 1 << levels;

__global__ void transform(cuFloatComplex *signals) {
    __shared__ cuFloatComplex points[n];
    cuFloatComplex *signal = signals + blockIdx.x * n;
    int t = threadIdx.x;
    for (int i = t; i < n; i += blockDim.x) points[__brev(i) >> (32 - levels)] = signal[i];
    for (int half = 1; half < n; half *= 2) {
        __syncthreads();
        int place = t & (half - 1), low = 2 * t - place;
        cuFloatComplex twiddle;
        sincospif(-(float)place / half, &twiddle.y, &twiddle.x);
        cuFloatComplex even = points[low], odd = cuCmulf(points[low + half], twiddle);
        points[low] = cuCaddf(even, odd);
        points[low + half] = cuCsubf(even, odd);
    }
    __syncthreads();
    for (int i = t; i < n; i += blockDim.x) signal[i] = points[i];
}

int main() {
    auto sample = [](int i) { return make_cuFloatComplex(fraction(i) - 0.5f, fraction(~i)); };
    Array<cuFloatComplex> signals(3 * n, sample);
    transform<<<3, n / 2>>>(signals.device);
    signals.download();
    for (int i = 0; i < 3 * n; i++) {
        std::complex<double> sum;
        for (int k = 0; k < n; k++) {
            cuFloatComplex x = sample(i / n * n + k);
            sum += std::complex<double>(x.x, x.y) * std::polar(1.0, -2 * M_PI * k * (i % n) / n);
        }
        CHECK_CLOSE(signals[i].x, sum.real(), 1e-4);
        CHECK_CLOSE(signals[i].y, sum.imag(), 1e-4);
    }
}
