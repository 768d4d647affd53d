// Every integer atomic, contended within warps and between blocks, in global and shared memory.
#include "check.h"

#include <algorithm>

using Wide = unsigned long long;

struct Cells {
    Wide wide_sum, wide_max, wide_xor, wide_product;
    long long wide_min;
    int sum, difference, min, max;
    unsigned unsigned_max, all, any, parity, up, down, last, handed_on;
    unsigned short half, neighbour;
};

__host__ __device__ Cells initial() {
    Cells cells = {};
    cells.all = ~0u, cells.wide_product = 1, cells.neighbour = 77;
    return cells;
}

template <class T, class Change> __device__ void update(T *cell, Change change) {
    for (T seen = *cell, old; (old = atomicCAS(cell, seen, change(seen))) != seen;) seen = old;
}

__device__ void contribute(Cells *cells, uint32_t i) {
    uint32_t x = scramble(i);
    Wide wide = (Wide)x << 32 | i;
    atomicAdd(&cells->sum, x % 100);
    atomicSub(&cells->difference, 3);
    atomicMin(&cells->min, x);
    atomicMax(&cells->max, x);
    atomicMax(&cells->unsigned_max, x);
    atomicAnd(&cells->all, ~(1u << x % 20));
    atomicOr(&cells->any, 1u << x % 20);
    atomicXor(&cells->parity, x);
    atomicInc(&cells->up, 16);
    atomicDec(&cells->down, 16);
    atomicAdd(&cells->handed_on, atomicExch(&cells->last, i));
    atomicAdd(&cells->wide_sum, wide);
    atomicMax(&cells->wide_max, wide);
    atomicMin(&cells->wide_min, wide);
    atomicXor(&cells->wide_xor, wide);
    update(&cells->wide_product, [=](Wide old) { return old * (x | 1); });
    update(&cells->half, [](unsigned short old) { return (unsigned short)(old + 3); });
}

__global__ void in_global(Cells *cells) { contribute(cells, global_index()); }

__global__ void in_shared(Cells *out) {
    __shared__ Cells cells;
    if (threadIdx.x == 0) cells = initial();
    __syncthreads();
    contribute(&cells, threadIdx.x);
    __syncthreads();
    if (threadIdx.x == 0) *out = cells;
}

void check_cells(const Cells &cells, uint32_t n) {
    Cells expected = initial();
    for (uint32_t i = 0; i < n; i++) {
        uint32_t x = scramble(i);
        Wide wide = (Wide)x << 32 | i;
        expected.sum += x % 100, expected.parity ^= x, expected.any |= 1u << x % 20;
        expected.min = std::min<int>(expected.min, x);
        expected.max = std::max<int>(expected.max, x);
        expected.wide_sum += wide, expected.wide_xor ^= wide, expected.wide_product *= x | 1;
        expected.wide_max = std::max(expected.wide_max, wide);
        expected.wide_min = std::min<long long>(expected.wide_min, wide);
    }
    CHECK_EQUAL(cells.sum, expected.sum);
    CHECK_EQUAL(cells.difference, -3ll * n);
    CHECK_EQUAL(cells.min, expected.min);
    CHECK_EQUAL(cells.max, expected.max);
    CHECK_EQUAL(cells.unsigned_max, expected.wide_max >> 32);
    CHECK_EQUAL(cells.all, ~expected.any);
    CHECK_EQUAL(cells.any, expected.any);
    CHECK_EQUAL(cells.parity, expected.parity);
    CHECK_EQUAL(cells.up, n % 17);
    CHECK_EQUAL(cells.down, (17 - n % 17) % 17);
    CHECK_EQUAL(cells.handed_on + cells.last, n * (n - 1) / 2);
    CHECK_EQUAL(cells.wide_sum, expected.wide_sum);
    CHECK_EQUAL(cells.wide_max, expected.wide_max);
    CHECK_EQUAL(cells.wide_min, expected.wide_min);
    CHECK_EQUAL(cells.wide_xor, expected.wide_xor);
    CHECK_EQUAL(cells.wide_product, expected.wide_product);
    CHECK_EQUAL(cells.half, 3 * n % 65536);
    CHECK_EQUAL(cells.neighbour, 77);
}

int main() {
    Array<Cells> cells(1, [](int) { return initial(); });
    in_global<<<40, 100>>>(cells.device);
    check_cells(cells.download()[0], 4000);
    in_shared<<<1, 300>>>(cells.device);
    check_cells(cells.download()[0], 300);
}
