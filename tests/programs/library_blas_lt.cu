// cuBLASLt's descriptors, layouts and epilogues, against the host's arithmetic.
// libraries: cublas cublasLt
// thorough cases: all
// nvcc: -x c++
#include "libraries/blas.h"
#include <cublasLt.h>

const int m = 128, n = 8, k = 16;
cublasLtHandle_t lt;
void *workspace;
const size_t WORKSPACE_BYTES = 4 << 20;

struct Layout {
    cublasLtMatrixLayoutOpaque_t storage;
    Layout(cudaDataType type, int rows, int columns, int step,
           cublasLtOrder_t order = CUBLASLT_ORDER_COL) {
        BLAS(cublasLtMatrixLayoutInit(*this, type, rows, columns, step));
        BLAS(cublasLtMatrixLayoutSetAttribute(*this, CUBLASLT_MATRIX_LAYOUT_ORDER, &order,
                                              sizeof order));
    }
    operator cublasLtMatrixLayout_t() { return &storage; }
};

// d = epilogue(2 a' b - c), as PyTorch asks for a linear layer.
template <class Element> struct Layer {
    Dense<Element> a{k, m, 8}, b{k, n, 8}, c{m, n, 8}, d{m, n, 8}, bias{m, 1, 8};
    cudaDataType type;
    cublasLtMatmulDesc_t product;
    Entries plain = mix(2, ::product(under(T, a.entries()), b.entries(), k), -1, c.entries());
    Entries biased = [plain = plain, add = bias.entries()](int i, int j) {
        return plain(i, j) + add(i, 0);
    };

    explicit Layer(cudaDataType type) : type(type) {
        BLAS(cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
        set(CUBLASLT_MATMUL_DESC_TRANSA, T);
        set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.data());
    }
    ~Layer() { BLAS(cublasLtMatmulDescDestroy(product)); }

    template <class Value> void set(cublasLtMatmulDescAttributes_t attribute, Value value) {
        BLAS(cublasLtMatmulDescSetAttribute(product, attribute, &value, sizeof value));
    }

    void keep_in(void *auxiliary, int64_t step) {
        set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, auxiliary);
        set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, step);
    }

    void run(cublasLtEpilogue_t epilogue, int line = __builtin_LINE()) {
        Layout left(type, k, m, a.step), right(type, k, n, b.step), result(type, m, n, c.step);
        cublasLtMatmulPreference_t preference;
        cublasLtMatmulHeuristicResult_t choice;
        int count = 0;
        float alpha = 2, beta = -1;
        set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
        BLAS(cublasLtMatmulPreferenceCreate(&preference));
        BLAS(cublasLtMatmulPreferenceSetAttribute(preference,
                                                  CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                                  &WORKSPACE_BYTES, sizeof WORKSPACE_BYTES));
        BLAS(cublasLtMatmulAlgoGetHeuristic(lt, product, left, right, result, result, preference, 1,
                                            &choice, &count));
        BLAS(cublasLtMatmulPreferenceDestroy(preference));
        expect_equal(line, "count", count, 1);
        BLAS(cublasLtMatmul(lt, product, &alpha, a.data(), left, b.data(), right, &beta, c.data(),
                            result, d.data(), result, &choice.algo, workspace, WORKSPACE_BYTES,
                            nullptr));
    }
};

double gelu(double x) { return 0.5 * x * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))); }
double gelu_slope(double x) { return (gelu(x + 1e-6) - gelu(x - 1e-6)) / 2e-6; }
double relu(double x) { return fmax(x, 0); }

Entries mapped(double function(double), Entries a) {
    return [=](int i, int j) { return function(a(i, j).real()); };
}

void forward() {
    Layer<float> single(CUDA_R_32F);
    single.run(CUBLASLT_EPILOGUE_BIAS);
    single.d.holds(single.biased);
    Layer<__half> half(CUDA_R_16F);
    half.run(CUBLASLT_EPILOGUE_GELU_BIAS);
    half.d.holds(mapped(gelu, half.biased));
}

void backward() {
    Layer<float> layer(CUDA_R_32F);
    Entries plain = layer.plain, biased = layer.biased;
    Array<uint8_t> mask(m / 8 * n);
    layer.keep_in(mask.device, m);
    layer.run(CUBLASLT_EPILOGUE_RELU_AUX_BIAS);
    layer.d.holds(mapped(relu, biased));

    Dense<float> before(m, n, 8);
    layer.keep_in(before.data(), before.step);
    layer.run(CUBLASLT_EPILOGUE_GELU_AUX_BIAS);
    before.holds(biased), layer.d.holds(mapped(gelu, biased), 1e-3);
    // NVIDIA's library calls this epilogue invalid for these operands.
    if (const char *preload = getenv("LD_PRELOAD"); preload && strstr(preload, "zluda")) {
        Entries slopes = mapped(gelu_slope, biased);
        layer.run(CUBLASLT_EPILOGUE_DGELU);
        layer.d.holds([=](int i, int j) { return plain(i, j) * slopes(i, j); }, 1e-3);
    }

    // Where the value was exactly 0, either bit is right.
    mask.download();
    auto bit = [&](int i, int j) { return mask[(i + j * m) / 8] >> i % 8 & 1; };
    for (int i = 0; i < m * n; i++)
        if (double x = biased(i % m, i / m).real()) EXPECT(bit(i % m, i / m), x > 0);
    Entries masked = [&](int i, int j) { return bit(i, j) ? plain(i, j) : 0; };
    layer.keep_in(mask.device, m);
    layer.run(CUBLASLT_EPILOGUE_DRELU_BGRAD);
    layer.d.holds(masked), layer.bias.holds(product(masked, constant(1), n));
}

void by_rows() {
    Dense<float> a(k, 12), b(n, k), c(n, 12), turned(12, n);
    const auto ROWS = CUBLASLT_ORDER_ROW;
    Layout left(CUDA_R_32F, 12, k, a.step, ROWS), right(CUDA_R_32F, k, n, b.step, ROWS);
    Layout result(CUDA_R_32F, 12, n, c.step, ROWS), by_columns(CUDA_R_32F, 12, n, turned.step);
    cublasLtMatmulDescOpaque_t plain;
    cublasLtMatrixTransformDescOpaque_t transform;
    float one = 1, zero = 0;
    BLAS(cublasLtMatmulDescInit(&plain, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    BLAS(cublasLtMatmul(lt, &plain, &one, a.data(), left, b.data(), right, &zero, c.data(), result,
                        c.data(), result, nullptr, nullptr, 0, nullptr));
    c.holds(product(b.entries(), a.entries(), k));
    BLAS(cublasLtMatrixTransformDescInit(&transform, CUDA_R_32F));
    BLAS(cublasLtMatrixTransform(lt, &transform, &one, c.data(), result, &zero, nullptr, nullptr,
                                 turned.data(), by_columns, nullptr));
    turned.holds(under(T, c.entries()));
    EXPECT(cublasLtMatmul(lt, &plain, &one, a.data(), left, b.data(), left, &zero, c.data(), result,
                          c.data(), result, nullptr, nullptr, 0, nullptr),
           CUBLAS_STATUS_INVALID_VALUE);
}

void attributes() {
    Layout layout(CUDA_R_16F, 3, 5, 7);
    int64_t step = 0;
    int32_t batches = 0;
    size_t size = 0;
    BLAS(cublasLtMatrixLayoutGetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_LD, &step, sizeof step,
                                          &size));
    EXPECT(step, 7), EXPECT(size, 8);
    BLAS(cublasLtMatrixLayoutGetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, nullptr, 0,
                                          &size));
    BLAS(cublasLtMatrixLayoutGetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batches,
                                          size, nullptr));
    EXPECT(batches, 1), EXPECT(size, 4);
    EXPECT(cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_LD, &batches, 4),
           CUBLAS_STATUS_INVALID_VALUE);
}

int main(int arguments, char **) {
    BLAS(cublasCreate(&handle));
    BLAS(cublasLtCreate(&lt));
    OK(cudaMalloc(&workspace, WORKSPACE_BYTES));
    attributes();
    forward();
    if (arguments > 1) backward(), by_rows();
    BLAS(cublasLtDestroy(lt));
    return verdict();
}
