// General matrix products in every type and form, against the host's arithmetic.
// libraries: cublas
// thorough cases: all
// nvcc: -x c++
#include "libraries/blas.h"

template <class Element, class Routine>
void plain(Routine gemm, cublasOperation_t left, cublasOperation_t right, int m, int n, int k) {
    Dense<Element> a(left == N ? m : k, left == N ? k : m),
        b(right == N ? k : n, right == N ? n : k);
    Dense<Element> c(m, n);
    Element alpha = narrow<Element>({0.5, -1}), beta = narrow<Element>({-2, 0.25});
    BLAS(gemm(handle, left, right, m, n, k, &alpha, a, a.step, b, b.step, &beta, c, c.step));
    Entries sums = product(under(left, a.entries()), under(right, b.entries()), k);
    c.holds(mix(widen(alpha), sums, widen(beta), c.entries()));
}

template <class Factor, class Result, class Scale>
void mixed(cudaDataType factor, cudaDataType result, cublasComputeType_t compute, int m, int n,
           int k) {
    Dense<Factor> a(k, m, 4), b(k, n, 4);
    Dense<Result> c(m, n, 4);
    Scale alpha = narrow<Scale>(2), beta = narrow<Scale>(-1);
    BLAS(cublasGemmEx(handle, T, N, m, n, k, &alpha, a.data(), factor, a.step, b.data(), factor,
                      b.step, &beta, c.data(), result, c.step, compute, CUBLAS_GEMM_DEFAULT));
    c.holds(mix(2, product(under(T, a.entries()), b.entries(), k), -1, c.entries()));
}

// The batches lie side by side, as the columns of one matrix.
Entries batched(Entries a, Entries b, int n, int k, bool shares_b) {
    return
        [=](int i, int j) { return product(shifted(a, j / n * k), b, k)(i, shares_b ? j % n : j); };
}

void batches() {
    const int m = 9, n = 5, k = 12, count = 3;
    float one = 1, half = 0.5;
    Dense<float> a(m, k * count), b(k, n), c(m, n * count);
    BLAS(cublasSgemmStridedBatched(handle, N, N, m, n, k, &one, a, a.step, a.step * k, b, b.step, 0,
                                   &half, c, c.step, c.step * n, count));
    c.holds(mix(1, batched(a.entries(), b.entries(), n, k, true), 0.5, c.entries()));

    Dense<__half> x(m, k * count), y(k, n * count);
    Pointers<__half> xs(x, x.step * k, count), ys(y, y.step * n, count);
    Pointers<float> cs(c, c.step * n, count);
    BLAS(cublasGemmBatchedEx(handle, N, N, m, n, k, &one, (void **)xs.device, CUDA_R_16F, x.step,
                             (void **)ys.device, CUDA_R_16F, y.step, &half, (void **)cs.device,
                             CUDA_R_32F, c.step, count, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    c.holds(mix(1, batched(x.entries(), y.entries(), n, k, false), 0.5, c.entries()));
}

void zero_factors() {
    Dense<float> a(6, 7), b(7, 5), c(6, 5);
    float zero = 0, two = 2;
    c.set(constant(NAN));
    BLAS(cublasSgemm(handle, N, N, 6, 5, 7, &two, a, a.step, b, b.step, &zero, c, c.step));
    c.holds(mix(2, product(a.entries(), b.entries(), 7), 0, nullptr));
    BLAS(cublasSgemm(handle, N, N, 6, 5, 0, &two, a, a.step, b, b.step, &two, c, c.step));
    c.holds(mix(2, c.entries(), 0, nullptr));
    a.set(constant(NAN));
    BLAS(cublasSgemm(handle, N, N, 6, 5, 7, &zero, a, a.step, b, b.step, &two, c, c.step));
    c.holds(mix(2, c.entries(), 0, nullptr));
}

// The device's scalars are read when the work runs, so each replay sees the new ones.
void in_a_graph() {
    Dense<float> a(8, 8), b(8, 8), c(8, 8), scalars(2, 1);
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    OK(cudaStreamCreate(&stream));
    BLAS(cublasSetStream(handle, stream));
    BLAS(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    BLAS(cublasSgemm(handle, N, N, 8, 8, 8, scalars, a, a.step, b, b.step, scalars + 1, c, c.step));
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&executable, graph));
    c.holds(c.entries());
    for (double alpha : {1.0, -3.0}) {
        scalars.set([=](int i, int) { return i ? 0.5 : alpha; });
        OK(cudaGraphLaunch(executable, stream));
        c.holds(mix(alpha, product(a.entries(), b.entries(), 8), 0.5, c.entries()));
    }
    BLAS(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST));
    BLAS(cublasSetStream(handle, nullptr));
}

void mistakes() {
    Dense<float> a(8, 8);
    float one = 1;
    const int INVALID = CUBLAS_STATUS_INVALID_VALUE;
    EXPECT(cublasSgemm(nullptr, N, N, 4, 4, 4, &one, a, 4, a, 4, &one, a, 4),
           CUBLAS_STATUS_NOT_INITIALIZED);
    EXPECT(cublasSgemm(handle, N, N, -1, 4, 4, &one, a, 4, a, 4, &one, a, 4), INVALID);
    EXPECT(cublasSgemm(handle, N, N, 5, 4, 4, &one, a, 4, a, 4, &one, a, 5), INVALID);
    EXPECT(cublasSgemm(handle, N, T, 4, 5, 4, &one, a, 4, a, 4, &one, a, 4), INVALID);
    EXPECT(cublasSgemm(handle, cublasOperation_t(7), N, 4, 4, 4, &one, a, 4, a, 4, &one, a, 4),
           INVALID);
    EXPECT(cublasSgemm(handle, N, N, 4, 4, 4, nullptr, a, 4, a, 4, &one, a, 4), INVALID);
    EXPECT(
        cublasSgemmStridedBatched(handle, N, N, 4, 4, 4, &one, a, 4, 0, a, 4, 0, &one, a, 4, 0, -1),
        INVALID);
    EXPECT(cublasSgemm(handle, N, N, 0, 4, 4, &one, nullptr, 1, nullptr, 4, &one, nullptr, 1), 0);
    EXPECT(cublasGemmEx(handle, N, N, 4, 4, 4, &one, a.data(), CUDA_R_16F, 4, a.data(), CUDA_R_32F,
                        4, &one, a.data(), CUDA_R_32F, 4, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
           CUBLAS_STATUS_NOT_SUPPORTED);
    EXPECT(cublasSgemm(handle, N, N, 1, 1, 1, &one, nullptr, 1, a, 1, &one, a, 1), INVALID);
    EXPECT(cublasSgemm(handle, CUBLAS_OP_CONJG, N, 1, 1, 1, &one, a, 1, a, 1, &one, a, 1), INVALID);
    EXPECT(strcmp(cublasGetStatusName(CUBLAS_STATUS_ALLOC_FAILED), "CUBLAS_STATUS_ALLOC_FAILED"),
           0);
    a.holds(a.entries());
}

int main(int arguments, char **) {
    BLAS(cublasCreate(&handle));
    plain<float>(cublasSgemm, N, N, 70, 33, 19);
    plain<float>(cublasSgemm_64, T, N, 1, 17, 40);
    plain<cuComplex>(cublasCgemm, H, T, 11, 6, 9);
    mixed<__nv_bfloat16, __nv_bfloat16, float>(CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F, 20, 12,
                                               16);
    mixed<int8_t, int, int>(CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I, 20, 12, 32);
    batches();
    zero_factors();
    in_a_graph();
    mistakes();
    if (arguments > 1) {
        for (auto left : {N, T, H})
            for (auto right : {N, T, H}) {
                plain<double>(cublasDgemm, left, right, 13, 66, 5);
                plain<cuDoubleComplex>(cublasZgemm, left, right, 7, 3, 5);
                for (int shape = 0; shape < 8; shape++)
                    plain<cuComplex>(cublasCgemm, left, right, shape & 1 ? 1 : 4, shape & 2 ? 1 : 3,
                                     shape & 4 ? 1 : 2);
            }
        plain<__half>(cublasHgemm, N, T, 16, 9, 8);
        plain<float>(cublasSgemm, T, T, 530, 300, 40);
        mixed<__half, float, float>(CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F, 600, 24, 700);
        mixed<__half, __half, __half>(CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F, 40, 1, 8);
        mixed<int8_t, int, int>(CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I, 8, 8, 8000);
        mixed<int8_t, float, float>(CUDA_R_8I, CUDA_R_32F, CUBLAS_COMPUTE_32F, 8, 8, 16);
    }
    return verdict();
}
