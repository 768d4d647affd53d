// What the programs that test the API share.
#pragma once

#include "check.h"

// A call that must fail. Without these, a program checks only what calls do when they succeed.
#ifdef EFFECTS_ONLY
#define FAILS(call, error) (void)0
#define REFUSED(call, error) (void)0
#else
#define FAILS(call, error)                                                                        \
    do {                                                                                          \
        CHECK_EQUAL(call, error);                                                                 \
        cudaGetLastError();                                                                       \
    } while (0)

// A runtime call that must also leave its error for cudaGetLastError.
#define REFUSED(call, error)                                                                      \
    do {                                                                                          \
        CHECK_EQUAL(call, error);                                                                 \
        CHECK_EQUAL(cudaGetLastError(), error);                                                   \
    } while (0)
#endif

static __global__ void store(int *target, int value) { *target = value; }

// Records the order in which launches ran, as the digits of a number.
static __global__ void append(int *number, int digit) { *number = *number * 10 + digit; }

static __global__ void spin_until(volatile int *flag) {
    while (!*flag) {}
}

// Zeroed pinned memory, which both sides can use at once.
template <class T = int> T *pinned(size_t count = 1) {
    T *memory;
    OK(cudaMallocHost(&memory, count * sizeof(T)));
    return (T *)memset(memory, 0, count * sizeof(T));
}

// Holds a stream up until the host opens it.
struct Gate {
    volatile int *flag = pinned();

    explicit Gate(cudaStream_t stream) {
        // CUDA loads a kernel at its first use, and that waits for those that are running.
        cudaFuncAttributes attributes;
        OK(cudaFuncGetAttributes(&attributes, store));
        OK(cudaFuncGetAttributes(&attributes, append));
        spin_until<<<1, 1, 0, stream>>>(flag);
    }
    void open() { *flag = 1; }
};

inline cudaStream_t new_stream(unsigned flags = cudaStreamDefault) {
    cudaStream_t stream;
    OK(cudaStreamCreateWithFlags(&stream, flags));
    return stream;
}

inline cudaEvent_t new_event(unsigned flags = cudaEventDefault) {
    cudaEvent_t event;
    OK(cudaEventCreateWithFlags(&event, flags));
    return event;
}

template <class T> T fetch(const T *device) {
    T value;
    OK(cudaMemcpy(&value, device, sizeof(T), cudaMemcpyDeviceToHost));
    return value;
}
