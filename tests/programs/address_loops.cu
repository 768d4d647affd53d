// Loops over memory whose shape invites another schedule: strided ones, and one range to a lane.
#include "same_as_host.h"

using Walk = uint32_t(const uint32_t *data, uint32_t *marks, int t, int n);

// nvcc unrolls this with the remainder first, and lanes differ in how much remains.
BOTH uint32_t strided(const uint32_t *data, uint32_t *marks, int t, int n) {
    uint32_t sum = 0;
    for (int i = t % 32; i < n; i += 32) sum = sum * 3 + data[i];
    for (int i = t; i < n; i += 96) marks[i] += sum;
    return sum;
}

BOTH uint32_t strided_downwards(const uint32_t *data, uint32_t *, int t, int n) {
    uint32_t sum = 0;
    for (int row = 0; row < t % 3; row++)
        for (int i = n - 1 - t; i >= 0; i -= 64) sum = sum * 3 + data[row * n + i];
    return sum;
}

BOTH uint32_t sparse_row(const uint32_t *data, uint32_t *marks, int t, int n) {
    uint32_t sum = t, begin = data[t] % 1000, end = begin + data[t + n] % 9, k;
    for (k = begin; k < end; k++) sum = sum * 3 + data[data[k] % 4096];
    marks[t] = k - begin;
    return sum;
}

BOTH uint32_t binary_search(const uint32_t *data, uint32_t *, int t, int n) {
    int low = 0, high = n + t;
    while (low < high) {
        int middle = (low + high) / 2;
        if (data[middle] < data[t]) low = middle + 1;
        else high = middle;
    }
    return low;
}

template <Walk walk>
__global__ void each(const uint32_t *data, uint32_t *marks, uint32_t *out, int n) {
    out[threadIdx.x] = walk(data, marks, threadIdx.x, n);
}

template <Walk walk> void check_walk() {
    Array<uint32_t> data(4096, scramble);
    for (int n : {0, 20, 96, 131, 250, 1000}) {
        Array<uint32_t> marks(1000), expected_marks(1000), out(96);
        each<walk><<<1, 96>>>(data.device, marks.device, out.device, n);
        CHECK_EACH(out, walk(data.host, expected_marks.host, i, n));
        CHECK_EACH(marks, expected_marks[i]);
    }
}

int main() {
    check_walk<strided>();
    check_walk<strided_downwards>();
    check_walk<sparse_row>();
    check_walk<binary_search>();
}
