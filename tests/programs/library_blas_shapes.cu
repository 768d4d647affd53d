// Levels 2 and 3 with symmetric, triangular, banded and packed matrices, against the host.
// libraries: cublas
// thorough cases: all
// nvcc: -x c++
#include "libraries/blas.h"

const int n = 13, m = 7, k = 5;
const double alpha = 1.5, beta = -0.5;
const cuDoubleComplex zalpha = {1.5, -1}, zbeta = {-0.5, 2};
using Z = cuDoubleComplex;

Entries unband(Entries stored, int below, int above) {
    return
        [=](int i, int j) { return i - j > below || j - i > above ? 0 : stored(above + i - j, j); };
}

int packed_place(cublasFillMode_t fill, int i, int j) {
    return fill == UPPER ? i + j * (j + 1) / 2 : i + j * (2 * n - j - 1) / 2;
}

Entries unpack(cublasFillMode_t fill, Entries stored) {
    return [=](int i, int j) { return stored(packed_place(fill, i, j), 0); };
}

Entries pack(cublasFillMode_t fill, Entries full) {
    return [=](int place, int) {
        for (int j = 0; j < n; j++)
            for (int i = fill == UPPER ? 0 : j; i < (fill == UPPER ? j + 1 : n); i++)
                if (packed_place(fill, i, j) == place) return full(i, j);
        return Number(NAN);
    };
}

void general_vector(cublasOperation_t operation, int incx, int incy) {
    int rows = operation == N ? m : n, depth = m + n - rows;
    Dense<double> a(m, n);
    Vector<double> x(depth, incx), y(rows, incy);
    BLAS(cublasDgemv(handle, operation, m, n, &alpha, a, a.step, x, incx, &beta, y, incy));
    y.holds(
        mix(alpha, product(under(operation, a.entries()), x.entries(), depth), beta, y.entries()));
}

void banded(cublasOperation_t operation) {
    int rows = operation == N ? m : n, depth = m + n - rows;
    Dense<double> a(4, n);
    Vector<double> x(depth), y(rows);
    BLAS(cublasDgbmv(handle, operation, m, n, 1, 2, &alpha, a, a.step, x, 1, &beta, y, 1));
    Entries full = under(operation, unband(a.entries(), 1, 2));
    y.holds(mix(alpha, product(full, x.entries(), depth), beta, y.entries()));
}

void rank_updates(cublasFillMode_t fill) {
    Dense<double> a(n, k), b(n, k), c(n, n);
    Entries as = a.entries(), bs = b.entries();
    BLAS(cublasDsyr2k(handle, fill, N, n, k, &alpha, a, a.step, b, b.step, &beta, c, c.step));
    Entries both = mix(1, product(as, under(T, bs), k), 1, product(bs, under(T, as), k));
    c.holds(split(fill, mix(alpha, both, beta, c.entries()), c.entries()));
}

void triangle(cublasSideMode_t side, cublasFillMode_t fill, cublasOperation_t operation,
              cublasDiagType_t diagonal) {
    int size = side == LEFT ? m : n;
    Dense<Z> a(size, size), b(m, n), c(m, n);
    a.set(dominant(a.entries()));
    Entries full = under(operation, triangular(fill, diagonal, a.entries())), bs = b.entries();
    BLAS(cublasZtrmm(handle, side, fill, operation, diagonal, m, n, &zalpha, a, a.step, b, b.step,
                     c, c.step));
    c.holds(mix(widen(zalpha), side == LEFT ? product(full, bs, size) : product(bs, full, size), 0,
                nullptr));
    BLAS(cublasZtrsm(handle, side, fill, operation, diagonal, m, n, &zbeta, a, a.step, c, c.step));
    c.holds(mix(widen(zalpha) * widen(zbeta), bs, 0, nullptr));
}

void hermitian_forms(cublasFillMode_t fill) {
    Dense<Z> a(n, n), band(3, n), packed(n * (n + 1) / 2, 1), b(m, n), c(m, n), thin(k, n);
    Vector<Z> x(n, 2), y(n);
    Entries xs = x.entries();
    auto expect_y = [&](Entries stored, int line) {
        y.holds(
            mix(widen(zalpha), product(hermitian(fill, stored), xs, n), widen(zbeta), y.entries()),
            1e-12, line);
    };
    BLAS(cublasZhemv(handle, fill, n, &zalpha, a, a.step, x, 2, &zbeta, y, 1));
    expect_y(a.entries(), __LINE__);
    BLAS(cublasZhbmv(handle, fill, n, 2, &zalpha, band, band.step, x, 2, &zbeta, y, 1));
    expect_y(unband(band.entries(), fill == LOWER ? 2 : 0, fill == LOWER ? 0 : 2), __LINE__);
    BLAS(cublasZhpmv(handle, fill, n, &zalpha, packed, x, 2, &zbeta, y, 1));
    expect_y(unpack(fill, packed.entries()), __LINE__);

    BLAS(cublasZhemm(handle, RIGHT, fill, m, n, &zalpha, a, a.step, b, b.step, &zbeta, c, c.step));
    c.holds(mix(widen(zalpha), product(b.entries(), hermitian(fill, a.entries()), n), widen(zbeta),
                c.entries()));

    Entries outer = mix(widen(zalpha), product(xs, under(H, y.entries()), 1), 0, nullptr);
    BLAS(cublasZhpr2(handle, fill, n, &zalpha, x, 2, y, 1, packed));
    Entries sum = mix(1, mix(1, outer, 1, under(H, outer)), 1, unpack(fill, packed.entries()));
    packed.holds(pack(fill, real_diagonal(sum)));
    BLAS(cublasZher(handle, fill, n, &alpha, x, 2, a, a.step));
    a.holds(split(fill, real_diagonal(mix(alpha, product(xs, under(H, xs), 1), 1, a.entries())),
                  a.entries()));
    BLAS(cublasZherk(handle, fill, H, n, k, &alpha, thin, thin.step, &beta, a, a.step));
    Entries square = product(under(H, thin.entries()), thin.entries(), k);
    a.holds(split(fill, real_diagonal(mix(alpha, square, beta, a.entries())), a.entries()));
    BLAS(cublasZtpttr(handle, fill, n, packed, a, a.step));
    a.holds(split(fill, unpack(fill, packed.entries()), a.entries()));
}

// A product and then a solution give the vector back.
void triangular_vectors(cublasFillMode_t fill, cublasOperation_t operation) {
    Dense<double> a(n, n), band(3, n), packed(n * (n + 1) / 2, 1);
    Vector<double> x(n, -2), y(n);
    int above = fill == UPPER ? 2 : 0;
    a.set(dominant(a.entries()));
    packed.set(pack(fill, a.entries()));
    Entries xs = x.entries(), ys = y.entries(),
            full = under(operation, triangular(fill, NON_UNIT, a.entries()));
    BLAS(cublasDtrmv(handle, fill, operation, NON_UNIT, n, a, a.step, y, 1));
    y.holds(product(full, ys, n));
    BLAS(cublasDtrsv(handle, fill, operation, NON_UNIT, n, a, a.step, y, 1));
    y.holds(ys);
    BLAS(cublasDtpmv(handle, fill, operation, NON_UNIT, n, packed, x, -2));
    x.holds(product(full, xs, n));
    BLAS(cublasDtrsv(handle, fill, operation, NON_UNIT, n, a, a.step, x, -2));
    x.holds(xs);
    BLAS(cublasDtbmv(handle, fill, operation, UNIT, n, 2, band, band.step, y, 1));
    y.holds(product(
        under(operation, triangular(fill, UNIT, unband(band.entries(), 2 - above, above))), ys, n));
    BLAS(cublasDtbsv(handle, fill, operation, UNIT, n, 2, band, band.step, y, 1));
    y.holds(ys, 1e-10);
}

void entry_by_entry() {
    Dense<double> a(n, m), b(m, n), c(m, n);
    Vector<double> x(m), y(n, -1);
    Entries xs = x.entries(), ys = y.entries(), bs = b.entries();
    BLAS(cublasDgeam(handle, T, N, m, n, &alpha, a, a.step, &beta, b, b.step, c, c.step));
    c.holds(mix(alpha, under(T, a.entries()), beta, bs));
    BLAS(cublasDger(handle, m, n, &alpha, x, 1, y, -1, c, c.step));
    c.holds(mix(alpha, product(xs, under(T, ys), 1), 1, c.entries()));
    BLAS(cublasDdgmm(handle, RIGHT, m, n, b, b.step, y, -1, c, c.step));
    c.holds([=](int i, int j) { return bs(i, j) * ys(j, 0); });
}

void batched_forms() {
    const int count = 3;
    float one = 1, zero = 0;
    Dense<float> a(m, m * count), b(m, count), c(m, count);
    for (int batch = 0; batch < count; batch++)
        for (int i = 0; i < m; i++) a.memory[i + (batch * m + i) * a.step] = 8;
    a.memory.upload();
    Entries as = a.entries(), bs = b.entries();
    BLAS(cublasSgemvStridedBatched(handle, N, m, m, &one, a, a.step, a.step * m, b, 1, b.step,
                                   &zero, c, 1, c.step, count));
    c.holds([=](int i, int j) { return product(shifted(as, j * m), bs, m)(i, j); });
    c.set([=](int i, int j) {
        return product(triangular(UPPER, NON_UNIT, shifted(as, j * m)), bs, m)(i, j);
    });
    Pointers<float> matrices(a, a.step * m, count), sides(c, c.step, count),
        factors(b, b.step, count);
    BLAS(cublasStrsmBatched(handle, LEFT, UPPER, N, NON_UNIT, m, 1, &one, matrices.device, a.step,
                            sides.device, c.step, count));
    c.holds(bs);

    cublasOperation_t operations[] = {N, T}, plain[] = {N, N};
    int sizes[] = {m, m}, ones[] = {1, 1}, steps[] = {a.step, a.step}, members[] = {2, 1};
    float alphas[] = {1, 2}, betas[] = {0, 0};
    BLAS(cublasSgemmGroupedBatched(handle, operations, plain, sizes, ones, sizes, alphas,
                                   matrices.device, steps, factors.device, steps, betas,
                                   sides.device, steps, 2, members));
    c.holds([=](int i, int j) {
        return (j < 2 ? 1.0 : 2.0) * product(under(j < 2 ? N : T, shifted(as, j * m)), bs, m)(i, j);
    });
}

void linear_systems() {
    const int count = 3;
    Dense<double> a(m, m * count), b(m, 2 * count), inverse(m, m * count);
    a.set([a = a.entries()](int i, int j) {
        return j == 2 * m + 3 ? 0 : a(i, j) + ((i + 2) % m == j % m ? 4.0 : 0);
    });
    Entries as = a.entries(), bs = b.entries();
    Pointers<double> matrices(a, a.step * m, count), sides(b, b.step * 2, count),
        inverses(inverse, inverse.step * m, count);
    Array<int> pivots(m * count), zeros(count);
    BLAS(cublasDgetrfBatched(handle, m, matrices.device, a.step, pivots.device, zeros.device,
                             count));
    zeros.download(), pivots.download();
    EXPECT(zeros[0], 0), EXPECT(zeros[2], 4), EXPECT(pivots[0], m - 1);

    int mistake = 1;
    for (auto operation : {N, T}) {
        b.set([=](int i, int j) {
            return j < 4 ? product(under(operation, shifted(as, j / 2 * m)), bs, m)(i, j)
                         : bs(i, j);
        });
        BLAS(cublasDgetrsBatched(handle, operation, m, 2, matrices.device, a.step, pivots.device,
                                 sides.device, b.step, &mistake, 2));
        b.holds(bs), EXPECT(mistake, 0);
    }
    BLAS(cublasDgetriBatched(handle, m, matrices.device, a.step, pivots.device, inverses.device,
                             inverse.step, zeros.device, 2));
    inverse.memory.download();
    Entries identity = product(shifted(as, m), shifted(inverse.entries(), m), m);
    for (int i = 0; i < m * m; i++) NEAR(identity(i % m, i / m), i % m == i / m, 1e-12);
}

void mistakes() {
    Dense<double> a(n, n);
    const int INVALID = CUBLAS_STATUS_INVALID_VALUE;
    EXPECT(cublasDgemv(handle, N, m, m, &alpha, a, a.step, a, 0, &beta, a + a.step * m, 1), 0);
    EXPECT(cublasDgemv(handle, N, m, m, &alpha, a, m - 1, a, 1, &beta, a, 1), INVALID);
    EXPECT(cublasDgbmv(handle, N, m, m, 2, 2, &alpha, a, 4, a, 1, &beta, a, 1), INVALID);
    EXPECT(cublasDsymv(handle, CUBLAS_FILL_MODE_FULL, m, &alpha, a, a.step, a, 1, &beta, a, 1),
           INVALID);
    EXPECT(cublasDtrsm(handle, RIGHT, LOWER, N, UNIT, 2, m, &alpha, a, 2, a, 2), INVALID);
    EXPECT(cublasDgeam(handle, T, N, m, m, &alpha, a, a.step, &beta, a, a.step, a, a.step),
           INVALID);
}

int main(int arguments, char **) {
    BLAS(cublasCreate(&handle));
    general_vector(T, 2, -3);
    banded(N);
    rank_updates(LOWER);
    triangle(RIGHT, UPPER, H, NON_UNIT);
    mistakes();
    if (arguments > 1) {
        entry_by_entry();
        batched_forms();
        linear_systems();
        banded(T);
        for (int step : {1, 2, -1}) general_vector(N, step, step), general_vector(T, step, 1);
        for (auto fill : {LOWER, UPPER}) {
            hermitian_forms(fill);
            triangular_vectors(fill, fill == LOWER ? N : T);
            for (auto operation : {N, T, H})
                triangle(LEFT, fill, operation, UNIT), triangle(RIGHT, fill, operation, NON_UNIT);
        }
    }
    return verdict();
}
