// nvcc: -arch=sm_80
// Tensor-core products in several warps at once: together, apart, and as a block's odd one out.
#include "check.h"
#include <cuda_bf16.h>
#include <mma.h>

using namespace nvcuda::wmma;
const int WARPS = 5, TILE = 512;
const int COPIES = 6; // So many that the product stays a function.

// Warps 0 and 1 take three rounds together, 2 and 3 part after the first, and 4 has no neighbour.
__host__ __device__ int rounds(int warp) { return warp == 3 ? 1 : 3; }

template <int M, int N, class Factor, class Sum>
__global__ void multiply(const Factor *a, const Factor *b, Sum *c) {
    int warp = threadIdx.x / 32;
    fragment<matrix_a, M, N, 16, Factor, row_major> x;
    fragment<matrix_b, M, N, 16, Factor, col_major> y;
    fragment<accumulator, M, N, 16, Sum> sum;
    load_matrix_sync(x, a + warp * TILE, 16);
    load_matrix_sync(y, b + warp * TILE, 16);
    fill_fragment(sum, warp);
#pragma unroll 1
    for (int round = 0; round < rounds(warp); round++)
#pragma unroll
        for (int copy = 0; copy < COPIES; copy++) mma_sync(sum, x, y, sum);
    store_matrix_sync(c + warp * M * N, sum, N, mem_row_major);
}

// Whole numbers are summed exactly. With a `spread` of exponents, the bound of tensor cores must hold.
template <int M, int N, class Factor, class Sum> void check(int least, int range, int spread = 0) {
    auto sample = [=](int i) {
        return ldexpf(least + int(scramble(i) % range), -int(scramble(~i) % (spread + 1)));
    };
    const int SIZE = WARPS * TILE;
    Array<Factor> a(SIZE, [=](int i) { return Factor(sample(i)); });
    Array<Factor> b(SIZE, [=](int i) { return Factor(sample(i + SIZE)); });
    Array<Sum> c(WARPS * M * N);
    multiply<M, N><<<1, 32 * WARPS>>>(a.device, b.device, c.device);
    c.download();
    for (int i = 0; i < WARPS * M * N; i++) {
        int warp = i / (M * N), row = warp * TILE + i / N % M * 16;
        int column = SIZE + warp * TILE + i % N * 16, terms = 16 * COPIES * rounds(warp);
        double sum = warp, size = warp;
        for (int k = 0; k < terms; k++) {
            double term = double(sample(row + k % 16)) * sample(column + k % 16);
            sum += term, size += fabs(term);
        }
        if (!(fabs(float(c[i]) - sum) <= (spread ? ldexp(terms * size, -23) : 0)))
            FAIL("element %d of %dx%d is %.9g, not %.9g", i, M, N, float(c[i]), sum);
    }
}

int main() {
    check<16, 16, half, float>(-9, 19);
    check<16, 16, half, float>(-2000, 4001, 14);
    check<32, 8, half, half>(-1, 3);
    check<8, 32, __nv_bfloat16, float>(-9, 19);
    check<16, 16, signed char, int>(-128, 256);
    check<32, 8, unsigned char, int>(0, 256);
}
