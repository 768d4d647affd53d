// Addresses that step forwards, backwards or not at all across a warp, and some that only seem to.
#include "check.h"

template <class T, int stride> __global__ void fixed_stride(const T *in, T *out) {
    int t = threadIdx.x;
    out[-t] = in[t * stride];
}

__global__ void runtime_stride(const int *in, int *out, int stride) {
    out[threadIdx.x] = in[(int)threadIdx.x * stride];
}

// Lanes advance their pointer a different number of times.
__global__ void uneven_walk(const int *in, int *out, int steps) {
    const int *cursor = in + threadIdx.x;
    int sum = 0;
    for (int step = 0; step < steps; step++) {
        sum += *cursor;
        if (scramble(threadIdx.x + step) & 1) cursor += 32;
    }
    out[threadIdx.x] = sum;
}

// The index is in step inside the loop, but not once lanes have left it at different turns.
__global__ void after_the_loop(const int *in, int *out, int n) {
    int i = threadIdx.x, sum = 0;
    for (; i < n; i += 32) sum += in[i];
    out[threadIdx.x] = sum + in[i];
}

__global__ void bit_tricks(const int *in, int *out, int base) {
    int t = threadIdx.x + base;
    out[threadIdx.x] = in[t ^ 5] + 3 * in[t | 2] + 5 * in[t >> 1] + 7 * in[t & ~3] +
                       11 * in[(t & 31) + (t >> 5) * 33] + 13 * in[min(t, 40)] + 17 * in[t / 3];
}

__global__ void either_array(const int *a, const int *b, int *out) {
    out[threadIdx.x] = (threadIdx.x % 3 ? a : b)[threadIdx.x];
}

const int threads = 70, middle = 2000;

template <class T, int stride> void check_fixed_stride() {
    Array<T> in(2 * middle, scramble), out(threads);
    fixed_stride<T, stride><<<1, threads>>>(in.device + middle, out.device + threads - 1);
    CHECK_EACH(out, in[middle + (threads - 1 - i) * stride]);
}

int main() {
    check_fixed_stride<uint8_t, 3>();
    check_fixed_stride<int16_t, -1>();
    check_fixed_stride<int, 2>();
    check_fixed_stride<int, -17>();
    check_fixed_stride<int, 0>();
    check_fixed_stride<int64_t, -2>();

    Array<int> in(2 * middle, [](int i) { return scramble(i) % 1000; }), out(threads);
    for (int stride : {1, 0, -1, 9}) {
        runtime_stride<<<1, threads>>>(in.device + middle, out.device, stride);
        CHECK_EACH(out, in[middle + i * stride]);
    }
    uneven_walk<<<1, threads>>>(in.device, out.device, 9);
    CHECK_EACH(out, [&] {
        int at = i, sum = 0;
        for (int step = 0; step < 9; at += scramble(i + step++) % 2 * 32) sum += in[at];
        return sum;
    }());
    for (int n : {10, 100, 333, 1024}) {
        after_the_loop<<<1, threads>>>(in.device, out.device, n);
        CHECK_EACH(out, [&] {
            int sum = 0;
            for (int at = i; at < n + 32 || at == (int)i; at += 32) sum += in[at];
            return sum;
        }());
    }
    for (int base : {0, 3, 32}) {
        bit_tricks<<<1, threads>>>(in.device, out.device, base);
        CHECK_EACH(out, [&](int t) {
            return in[t ^ 5] + 3 * in[t | 2] + 5 * in[t >> 1] + 7 * in[t & ~3] +
                   11 * in[t % 32 + t / 32 * 33] + 13 * in[t < 40 ? t : 40] + 17 * in[t / 3];
        }(i + base));
    }
    either_array<<<1, threads>>>(in.device, in.device + 500, out.device);
    CHECK_EACH(out, in[i % 3 ? i : i + 500]);
}
