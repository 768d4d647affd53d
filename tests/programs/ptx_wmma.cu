// nvcc: -arch=sm_80
// The wmma API in each shape and layout, and the instructions that move 8x8 matrices.
#include "check.h"
#include <cuda_bf16.h>
#include <mma.h>
#include <type_traits>

using namespace nvcuda::wmma;
const int PITCH = 48;

template <int M, int N, int K, class Factor, class Stored, class Sum, class ALayout, class BLayout>
__global__ void multiply(const Stored *a, const Stored *b, Sum *c, layout_t layout) {
    fragment<matrix_a, M, N, K, Factor, ALayout> x;
    fragment<matrix_b, M, N, K, Factor, BLayout> y;
    fragment<accumulator, M, N, K, Sum> sum;
    load_matrix_sync(x, a, PITCH);
    load_matrix_sync(y, b, PITCH);
    load_matrix_sync(sum, c, PITCH, layout);
    mma_sync(sum, x, y, sum);
    for (int i = 0; i < sum.num_elements; i++) sum.x[i] += sum.x[i];
    store_matrix_sync(c, sum, PITCH, layout);
}

int small(int seed) { return scramble(seed) % 7 - 3; }
int at(bool by_rows, int row, int column) {
    return by_rows ? row * PITCH + column : column * PITCH + row;
}

template <int M, int N, int K, class Factor, class Stored, class Sum, class ALayout, class BLayout>
void check(layout_t layout) {
    const int SIZE = 32 * PITCH;
    Array<Stored> a(SIZE, [](int i) { return Stored(float(small(i))); });
    Array<Stored> b(SIZE, [](int i) { return Stored(float(small(i + SIZE))); });
    Array<Sum> c(SIZE, [](int i) { return Sum(float(small(i + 2 * SIZE))); });
    multiply<M, N, K, Factor, Stored, Sum, ALayout, BLayout>
        <<<1, 32>>>(a.device, b.device, c.device, layout);
    c.download();
    for (int m = 0; m < 32; m++)
        for (int n = 0; n < 32; n++) {
            int i = at(layout == mem_row_major, m, n), sum = small(i + 2 * SIZE);
            if (m < M && n < N) {
                for (int k = 0; k < K; k++)
                    sum += small(at(std::is_same_v<ALayout, row_major>, m, k)) *
                           small(at(std::is_same_v<BLayout, row_major>, k, n) + SIZE);
                sum *= 2;
            }
            CHECK_EQUAL(float(c[i]), sum);
        }
}

// Row r of matrix x holds 100x + 10r + column, and the rows lie in memory in a shuffled order.
__global__ void move_matrices(uint32_t *plain, uint32_t *transposed, uint32_t *moved) {
    __shared__ alignas(16) uint16_t rows[32][8];
    int lane = threadIdx.x;
    uint16_t *own = rows[lane * 5 % 32];
    for (int column = 0; column < 8; column++) own[column] = lane / 8 * 100 + lane % 8 * 10 + column;
    __syncwarp();
    uint32_t *p = plain + 4 * lane, *t = transposed + 2 * lane;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(p[0]), "=r"(p[1]), "=r"(p[2]), "=r"(p[3])
                 : "r"(uint32_t(__cvta_generic_to_shared(own)))
                 : "memory");
    asm volatile("ldmatrix.sync.aligned.x2.trans.m8n8.b16 {%0,%1}, [%2];"
                 : "=r"(t[0]), "=r"(t[1])
                 : "l"(own)
                 : "memory");
    asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(moved[lane]) : "r"(p[3]));
}

uint32_t pair(int matrix, int lane, bool transposed) {
    int group = lane / 4, first = lane % 4 * 2;
    uint32_t low = 100 * matrix + (transposed ? 10 * first + group : 10 * group + first);
    return low | (low + (transposed ? 10 : 1)) << 16;
}

int main() {
    check<16, 16, 16, half, half, float, row_major, col_major>(mem_row_major);
    check<32, 8, 16, half, half, half, col_major, row_major>(mem_col_major);
    check<8, 32, 16, __nv_bfloat16, __nv_bfloat16, float, row_major, row_major>(mem_col_major);
    check<8, 32, 16, signed char, signed char, int, col_major, col_major>(mem_row_major);
    check<16, 16, 8, precision::tf32, float, float, col_major, row_major>(mem_row_major);
    check<8, 8, 4, double, double, double, row_major, row_major>(mem_col_major);

    Array<uint32_t> plain(128), transposed(64), moved(32);
    move_matrices<<<1, 32>>>(plain.device, transposed.device, moved.device);
    CHECK_EACH(plain, pair(i % 4, i / 4, false));
    CHECK_EACH(transposed, pair(i % 2, i / 2, true));
    CHECK_EACH(moved, pair(3, i, true));
}
