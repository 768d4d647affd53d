// What the cuBLAS programs share: operands with a twin on the host, and BLAS in plain arithmetic.
// A mismatch is printed and counted, and the program goes on.
#pragma once

// These programs have no kernels, and build in half the time as plain C++.
#include <device_launch_parameters.h>

#include "check.h"
#include <complex>
#include <cublas_v2.h>
#include <functional>
#include <vector>

using Number = std::complex<double>;
using Entries = std::function<Number(int, int)>;

inline int mismatches;
inline cublasHandle_t handle;

#define MISMATCH(...)                                                                              \
    (fprintf(stderr, "line %d: ", line), fprintf(stderr, __VA_ARGS__), fputc('\n', stderr),        \
     mismatches++)

inline void expect_equal(int line, const char *text, long long actual, long long expected) {
    if (actual != expected) MISMATCH("%s is %lld, not %lld", text, actual, expected);
}
#define EXPECT(actual, expected) expect_equal(__LINE__, #actual, (actual), (expected))
#define BLAS(...) expect_equal(__LINE__, #__VA_ARGS__, (__VA_ARGS__), 0)

inline bool expect_near(int line, Number actual, Number expected, double tolerance, int row = 0,
                        int column = 0) {
    bool is_near = abs(actual - expected) <= tolerance * fmax(1, abs(expected));
    if (!is_near)
        MISMATCH("entry (%d, %d) is %.9g%+.9gi, not %.9g%+.9gi", row, column, actual.real(),
                 actual.imag(), expected.real(), expected.imag());
    return is_near;
}
#define NEAR(...) expect_near(__LINE__, __VA_ARGS__)

template <class T>
constexpr bool is_complex = std::is_same_v<T, float2> || std::is_same_v<T, double2>;

template <class T> Number widen(T value) {
    if constexpr (is_complex<T>) return {value.x, value.y};
    else if constexpr (std::is_class_v<T>) return float(value);
    else return double(value);
}

template <class T> T narrow(Number value) {
    if constexpr (is_complex<T>)
        return {decltype(T::x)(value.real()), decltype(T::x)(value.imag())};
    else if constexpr (std::is_class_v<T>) return T(float(value.real()));
    else return T(value.real());
}

template <class T> constexpr double TOLERANCE = sizeof(T) == 2 ? 1e-2 : 2e-5;
template <> inline constexpr double TOLERANCE<double> = 1e-12;
template <> inline constexpr double TOLERANCE<double2> = 1e-12;
template <> inline constexpr double TOLERANCE<int> = 0;
template <> inline constexpr double TOLERANCE<int8_t> = 0;

// Multiples of 1/8 from -1 to 1, which every float holds exactly; whole numbers for an integer type.
template <class T> T sample() {
    static uint32_t count = sizeof(T);
    double x = int(scramble(count++) % 17) - 8, y = int(scramble(count++) % 17) - 8;
    return narrow<T>(std::is_integral_v<T> ? Number(15 * x + y / 2) : Number(x, y) / 8.0);
}

// In column order, with room after each column that nothing may touch.
template <class T> struct Dense {
    int rows, columns, step;
    Array<T> memory;

    Dense(int rows, int columns, int room = 3)
        : rows(rows), columns(columns), step(rows + room),
          memory(size_t(step) * columns, [](size_t) { return sample<T>(); }) {}
    operator T *() { return memory.device; }
    T *data() { return memory.device; }

    void set(Entries entries) {
        for (int j = 0; j < columns; j++)
            for (int i = 0; i < rows; i++) memory[i + j * step] = narrow<T>(entries(i, j));
        memory.upload();
    }

    // As they were at the last `set` or `holds`.
    Entries entries() {
        std::vector<T> copy(memory.host, memory.host + memory.size);
        return [copy, step = step](int i, int j) { return widen(copy[i + j * step]); };
    }

    void holds(Entries expected, double tolerance = TOLERANCE<T>, int line = __builtin_LINE()) {
        Entries before = entries();
        memory.download();
        for (int j = 0; j < columns; j++)
            for (int i = 0; i < step; i++) {
                Number wanted = i < rows ? expected(i, j) : before(i, j);
                if (!expect_near(line, widen(memory[i + j * step]), wanted, tolerance, i, j))
                    return;
            }
    }
};

// Each entry is a column of its own in memory, so the gaps between them are watched too.
template <class T> struct Vector : Dense<T> {
    int size, increment;

    Vector(int size, int increment = 1)
        : Dense<T>(1, size, abs(increment) - 1), size(size), increment(increment) {}
    int place(int i) { return increment < 0 ? size - 1 - i : i; }
    Entries entries() {
        return [this, stored = Dense<T>::entries()](int i, int) { return stored(0, place(i)); };
    }
    void holds(Entries expected, double tolerance = TOLERANCE<T>, int line = __builtin_LINE()) {
        Dense<T>::holds([&](int, int j) { return expected(place(j), 0); }, tolerance, line);
    }
};

constexpr auto N = CUBLAS_OP_N, T = CUBLAS_OP_T, H = CUBLAS_OP_C;
constexpr auto LOWER = CUBLAS_FILL_MODE_LOWER, UPPER = CUBLAS_FILL_MODE_UPPER;
constexpr auto LEFT = CUBLAS_SIDE_LEFT, RIGHT = CUBLAS_SIDE_RIGHT;
constexpr auto UNIT = CUBLAS_DIAG_UNIT, NON_UNIT = CUBLAS_DIAG_NON_UNIT;

inline Entries under(cublasOperation_t operation, Entries a) {
    if (operation == N) return a;
    return [=](int i, int j) { return operation == T ? a(j, i) : conj(a(j, i)); };
}

inline Entries product(Entries a, Entries b, int depth) {
    return [=](int i, int j) {
        Number sum;
        for (int k = 0; k < depth; k++) sum += a(i, k) * b(k, j);
        return sum;
    };
}

inline Entries mix(Number alpha, Entries a, Number beta, Entries b) {
    return [=](int i, int j) { return alpha * a(i, j) + (beta == 0.0 ? 0 : beta * b(i, j)); };
}

inline Entries constant(Number value) {
    return [=](int, int) { return value; };
}

inline Entries shifted(Entries a, int columns) {
    return [=](int i, int j) { return a(i, j + columns); };
}

// `inside` in one triangle, and `outside` in the rest.
inline Entries split(cublasFillMode_t fill, Entries inside, Entries outside) {
    return [=](int i, int j) {
        return (fill == LOWER ? i >= j : i <= j) ? inside(i, j) : outside(i, j);
    };
}

inline Entries with_diagonal(Entries a, std::function<Number(Number)> change) {
    return [=](int i, int j) { return i == j ? change(a(i, j)) : a(i, j); };
}

inline Entries real_diagonal(Entries a) {
    return with_diagonal(a, [](Number x) { return x.real(); });
}

inline Entries symmetric(cublasFillMode_t fill, Entries a) { return split(fill, a, under(T, a)); }

inline Entries hermitian(cublasFillMode_t fill, Entries a) {
    return real_diagonal(split(fill, a, under(H, a)));
}

inline Entries triangular(cublasFillMode_t fill, cublasDiagType_t diagonal, Entries a) {
    return with_diagonal(split(fill, a, constant(0)),
                         [=](Number x) { return diagonal == UNIT ? 1 : x; });
}

// Far from singular, whichever triangle is used.
inline Entries dominant(Entries a) {
    return [=](int i, int j) { return i == j ? a(i, j) + 3.0 : a(i, j) / 16.0; };
}

// An array on the device of pointers that lie a stride apart.
template <class Element> struct Pointers : Array<Element *> {
    Pointers(Element *first, size_t stride, int count)
        : Array<Element *>(count, [=](size_t i) { return first + i * stride; }) {}
};

inline int verdict() {
    BLAS(cublasDestroy(handle));
    return mismatches != 0;
}
