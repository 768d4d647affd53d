// Level 1, and copies between the host and the device, against the host's arithmetic.
// libraries: cublas
// thorough cases: all
// nvcc: -x c++
#include "libraries/blas.h"

Number dot(Entries x, Entries y, int n) { return product(under(T, x), y, n)(0, 0); }

void updates() {
    const int n = 1500;
    Vector<float> x(n, -2), y(n);
    float alpha = 1.5;
    BLAS(cublasSaxpy(handle, n, &alpha, x, -2, y, 1));
    y.holds(mix(1.5, x.entries(), 1, y.entries()));
    BLAS(cublasSscal_64(handle, n, &alpha, y, 1));
    y.holds(mix(1.5, y.entries(), 0, nullptr));
    BLAS(cublasSscal(handle, n, &alpha, y, 0));
    BLAS(cublasSaxpy(handle, -1, &alpha, x, 1, y, 1));
    y.holds(y.entries());
    Entries was_x = x.entries(), was_y = y.entries();
    BLAS(cublasSswap(handle, n, x, -2, y, 1));
    x.holds(was_y), y.holds(was_x);
}

void reductions(int n) {
    Vector<float> x(n), y(n, 2), on_device(1);
    float result;
    BLAS(cublasSdot(handle, n, x, 1, y, 2, &result));
    NEAR(result, dot(x.entries(), y.entries(), n), 1e-5);
    BLAS(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    BLAS(cublasSdot(handle, n, x, 1, y, 2, on_device));
    BLAS(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST));
    on_device.holds(constant(result));

    // Their squares do not fit a float.
    for (double scale : {1.0, 1e30, 1e-30}) {
        x.set([=](int, int i) { return scale * (i % 7 - 2); });
        BLAS(cublasSnrm2(handle, n, x, 1, &result));
        NEAR(result / scale, sqrt(dot(x.entries(), x.entries(), n)) / scale, 1e-5);
    }
    int index;
    x.set([=](int, int i) { return i == n / 3 ? -9 : i == n - 1 ? 9 : 1 + i % 5; });
    BLAS(cublasIsamax(handle, n, x, 1, &index));
    EXPECT(index, n / 3 + 1);
    x.set([](int, int i) { return i ? (i == 2 ? 5 : 1) : NAN; });
    BLAS(cublasIsamax(handle, 4, x, 1, &index));
    EXPECT(index, 3);
    BLAS(cublasIsamax(handle, 0, x, 1, &index));
    EXPECT(index, 0);
}

void copies() {
    Dense<int> a(5, 4);
    int host[4][6] = {}, back[8] = {};
    for (int i = 0; i < 24; i++) host[i / 6][i % 6] = i;
    BLAS(cublasSetMatrix(5, 4, sizeof(int), host, 6, a.data(), a.step));
    a.holds([](int i, int j) { return i + 6 * j; });
    BLAS(cublasGetVectorAsync(4, sizeof(int), a + 1, a.step, back, 2, nullptr));
    FINISH();
    for (int i = 0; i < 8; i++) EXPECT(back[i], i % 2 ? 0 : 1 + 3 * i);
    EXPECT(cublasSetMatrix(2, 2, sizeof(int), host, 1, a.data(), 2), CUBLAS_STATUS_MAPPING_ERROR);
    EXPECT(cublasSetVector(4, sizeof(int), host, 0, a.data(), 1), CUBLAS_STATUS_INVALID_VALUE);
}

void other_types() {
    const int n = 200;
    Vector<cuDoubleComplex> x(n, 3), y(n, -1);
    cuDoubleComplex result, alpha = {2, -1};
    double size, half = 0.5, expected = 0;
    BLAS(cublasZdotc(handle, n, x, 3, y, -1, &result));
    NEAR(widen(result), product(under(H, x.entries()), y.entries(), n)(0, 0), 1e-12);
    BLAS(cublasDzasum(handle, n, x, 3, &size));
    Entries xs = x.entries();
    for (int i = 0; i < n; i++) expected += fabs(xs(i, 0).real()) + fabs(xs(i, 0).imag());
    NEAR(size, expected, 1e-12);
    BLAS(cublasDznrm2(handle, n, x, 3, &size));
    NEAR(size, sqrt(product(under(H, xs), xs, n)(0, 0)), 1e-12);
    BLAS(cublasZdscal(handle, n, &half, x, 3));
    x.holds(mix(0.5, xs, 0, nullptr));
    BLAS(cublasZaxpy(handle, n, &alpha, x, 3, y, -1));
    y.holds(mix(widen(alpha), x.entries(), 1, y.entries()));
    BLAS(cublasZcopy(handle, n, x, 3, y, -1));
    y.holds(x.entries());

    Vector<double> z(n);
    int64_t index = -1;
    z.set([](int, int i) { return i == 77 || i == 150 ? -0.5 : 1 + i; });
    BLAS(cublasIdamin_64(handle, n, z, 1, &index));
    EXPECT(index, 78);

    Vector<__half> p(n), q(n);
    __half sum;
    BLAS(cublasDotEx(handle, n, p.data(), CUDA_R_16F, 1, q.data(), CUDA_R_16F, 1, &sum, CUDA_R_16F,
                     CUDA_R_32F));
    NEAR(widen(sum), dot(p.entries(), q.entries(), n), 1e-2);
}

void rotations() {
    const int n = 40;
    Vector<double> x(n), y(n, 2);
    double a = 3, b = -4, c, s;
    BLAS(cublasDrotg(handle, &a, &b, &c, &s));
    NEAR({a, b}, {-5, 1 / -0.6}, 1e-12);
    NEAR({c, s}, {-0.6, 0.8}, 1e-12);
    Entries xs = x.entries(), ys = y.entries();
    BLAS(cublasDrot(handle, n, x, 1, y, 2, &c, &s));
    x.holds(mix(c, xs, s, ys)), y.holds(mix(c, ys, -s, xs));

    // Whatever its form, the rotation must clear y and keep the weighted length.
    for (double weight : {0.01, 100.0, 1e10}) {
        double d1 = weight, d2 = 2, x1 = 3, y1 = 4, h[5] = {};
        Vector<double> p(1), q(1);
        p.set(constant(x1)), q.set(constant(y1));
        BLAS(cublasDrotmg(handle, &d1, &d2, &x1, &y1, h));
        NEAR(d1 * x1 * x1, weight * 9 + 32, 1e-9);
        BLAS(cublasDrotm(handle, 1, p, 1, q, 1, h));
        p.holds(constant(x1), 1e-9), q.holds(constant(0), 1e-9);
    }

    Vector<cuComplex> u(1), v(1);
    cuComplex first = {3, 4}, second = {-12, 0}, sine;
    float cosine;
    u.set(constant(widen(first))), v.set(constant(widen(second)));
    BLAS(cublasCrotg(handle, &first, &second, &cosine, &sine));
    NEAR(widen(first), {7.8, 10.4}, 1e-5);
    BLAS(cublasCrot(handle, 1, u, 1, v, 1, &cosine, &sine));
    u.holds(constant(widen(first))), v.holds(constant(0));
}

int main(int arguments, char **) {
    BLAS(cublasCreate(&handle));
    updates();
    reductions(9000);
    copies();
    if (arguments > 1) {
        reductions(5);
        other_types();
        rotations();
    }
    return verdict();
}
