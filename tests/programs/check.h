// What the test programs share. Each exits with 0 only if all of its checks hold.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>

#define FAIL(...)                                                                                 \
    (fprintf(stderr, "%s:%d: ", __FILE__, __LINE__), fprintf(stderr, __VA_ARGS__),                \
     fputc('\n', stderr), exit(1))

#define CHECK(...) ((__VA_ARGS__) ? (void)0 : FAIL("%s is false", #__VA_ARGS__))

// Compares integers, pointers or error codes.
#define CHECK_EQUAL(actual, expected)                                                             \
    do {                                                                                          \
        long long actual_ = (long long)(actual), expected_ = (long long)(expected);               \
        if (actual_ != expected_)                                                                 \
            FAIL("%s is %lld (%#llx), not %lld (%#llx)", #actual, actual_, actual_, expected_,    \
                 expected_);                                                                      \
    } while (0)

// The tolerance is relative, or absolute for values below 1.
#define CHECK_CLOSE(actual, expected, tolerance)                                                  \
    do {                                                                                          \
        double actual_ = (actual), expected_ = (expected);                                        \
        if (!(fabs(actual_ - expected_) <= (tolerance) * fmax(1.0, fabs(expected_))))             \
            FAIL("%s is %.17g, not %.17g", #actual, actual_, expected_);                          \
    } while (0)

// A runtime or driver call that must succeed.
#define OK(...) CHECK_EQUAL((__VA_ARGS__), 0)

// The launches so far were accepted and ran to their end.
#define FINISH()                                                                                  \
    do {                                                                                          \
        OK(cudaGetLastError());                                                                   \
        OK(cudaDeviceSynchronize());                                                              \
    } while (0)

// Zeroed device memory with a twin on the host, which [] reads and writes.
template <class T> struct Array {
    size_t size;
    T *host, *device;

    explicit Array(size_t size) : size(size), host((T *)calloc(size, sizeof(T))) {
        OK(cudaMalloc(&device, size * sizeof(T)));
        upload();
    }
    template <class Element> Array(size_t size, Element element) : Array(size) {
        for (size_t i = 0; i < size; i++) host[i] = element(i);
        upload();
    }
    Array(const Array &) = delete;
    ~Array() {
        cudaFree(device);
        free(host);
    }

    T &operator[](size_t i) { return host[i]; }
    void upload() { OK(cudaMemcpy(device, host, size * sizeof(T), cudaMemcpyHostToDevice)); }
    Array &download() {
        FINISH();
        OK(cudaMemcpy(host, device, size * sizeof(T), cudaMemcpyDeviceToHost));
        return *this;
    }
};

// Downloads an Array of integers and compares every element with an expression in `i`.
#define CHECK_EACH(array, ...)                                                                    \
    do {                                                                                          \
        (array).download();                                                                       \
        for (size_t i = 0; i < (array).size; i++) {                                               \
            auto expected_ = (array)[i];                                                          \
            expected_ = (__VA_ARGS__);                                                            \
            if ((array)[i] != expected_)                                                          \
                FAIL("%s[%zu] is %lld, not %lld", #array, i, (long long)(array)[i],               \
                     (long long)expected_);                                                       \
        }                                                                                         \
    } while (0)

// Repeatable test data with no pattern that a compiler could use.
__host__ __device__ inline uint32_t scramble(uint32_t x) {
    x = (x + 1) * 0x9e3779b1u;
    x = (x ^ x >> 15) * 0x85ebca6bu;
    return x ^ x >> 13;
}

// In [0, 1).
__host__ __device__ inline float fraction(uint32_t x) { return (scramble(x) >> 8) * 0x1p-24f; }

__device__ inline int global_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
