// nvcc: -arch=sm_89 -Xptxas --suppress-sparse-mma-advisory-info
// The fragment layouts of mma, dense and sparse, against a plain product of small integers.
#include "check.h"
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

struct Lane {
    uint32_t a[4], b[4], c[4], d[4], metadata;
};
enum Type { F16, BF16, F32, E4M3, E5M2, S32, S8, U8, S4, U4, B1 };
const int BITS[] = {16, 16, 32, 8, 8, 32, 8, 8, 4, 4, 1};

template <class T> uint32_t bits_of(T value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    return bits;
}

uint32_t encode(Type type, int value) {
    switch (type) {
    case F16: return bits_of(__half(float(value)));
    case BF16: return bits_of(__nv_bfloat16(float(value)));
    case F32: return bits_of(float(value));
    case E4M3: return bits_of(__nv_fp8_e4m3(float(value)));
    case E5M2: return bits_of(__nv_fp8_e5m2(float(value)));
    default: return value & ~0u >> (32 - BITS[type]);
    }
}

int sample(Type type, int seed) {
    int range = type == B1 ? 2 : type == S8 || type == U8 ? 256 : type >= S4 ? 16 : 8;
    return scramble(seed) % range - (type == U8 || type == U4 || type == B1 ? 0 : range / 2);
}

// The manual's figures: a row belongs to four lanes, each with `run` neighbours in every 4 * run.
void put(Lane *lanes, uint32_t (Lane::*registers)[4], Type type, int run, int rows, int row,
         int column, int value) {
    int index = (column / (4 * run) * (rows / 8) + row / 8) * run + column % run;
    int position = index * BITS[type];
    Lane &lane = lanes[row % 8 * 4 + column / run % 4];
    (lane.*registers)[position / 32] |= encode(type, value) << position % 32;
}

// Which column of the full A the kept one stands for. Also records that in the metadata.
int keep(Lane *lanes, Type type, int depth, int selector, int row, int kept) {
    const int PAIRS[6][2] = {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}};
    Lane *group = lanes + row % 8 * 4;
    if (type == F32) {
        int choice = scramble(row * 64 + kept) & 1;
        group[selector * depth / 8 + kept / 4].metadata |= (choice ? 0xEu : 0x4u)
                                                           << (row / 8 * 16 + kept % 4 * 4);
        return kept * 2 + choice;
    }
    if (BITS[type] == 4) // Pairs of them are kept, as if each were a byte.
        return keep(lanes, S8, depth / 2, selector, row, kept / 2) * 2 + kept % 2;
    uint32_t choice = PAIRS[scramble(row * 64 + kept / 2) % 6][kept % 2];
    if (BITS[type] == 16)
        group[selector * depth / 16 + kept / 8].metadata |= choice << (row / 8 * 16 + kept % 8 * 2);
    else
        group[selector * 2 + kept / 16 * 2 + row / 8].metadata |= choice << kept % 16 * 2;
    return kept / 2 * 4 + choice;
}

const int DENSE = -1;

void check(const char *name, void (*kernel)(Lane *), int rows, int depth, Type a, Type b, Type c,
           int selector) {
    Array<Lane> lanes(32);
    Lane expected[32] = {};
    for (int n = 0; n < 8; n++)
        for (int k = 0; k < depth; k++)
            put(lanes.host, &Lane::b, b, 32 / BITS[b], 8, n, k, sample(b, 9000 + n * depth + k));
    for (int m = 0; m < rows; m++)
        for (int n = 0; n < 8; n++) {
            int sum = sample(F32, 5000 + m * 8 + n);
            put(lanes.host, &Lane::c, c, 2, rows, m, n, sum);
            for (int k = 0; k < (selector == DENSE ? depth : depth / 2); k++) {
                int column = selector == DENSE ? k : keep(lanes.host, a, depth, selector, m, k);
                int x = sample(a, m * depth + k), y = sample(b, 9000 + n * depth + column);
                put(lanes.host, &Lane::a, a, 32 / BITS[a], rows, m, k, x);
                sum += strstr(name, "xor") ? x ^ y : x * y;
            }
            put(expected, &Lane::d, c, 2, rows, m, n, sum);
        }
    lanes.upload();
    kernel<<<1, 32>>>(lanes.device);
    lanes.download();
    for (int lane = 0; lane < 32; lane++)
        if (memcmp(lanes[lane].d, expected[lane].d, rows * BITS[c] / 32))
            FAIL("%s is wrong in lane %d", name, lane);
}

#define D2 " {%0,%1},"
#define D4 " {%0,%1,%2,%3},"
#define A1 "{%4},"
#define A2 "{%4,%5},"
#define A4 "{%4,%5,%6,%7},"
#define B1_ "{%8},"
#define B2 "{%8,%9},"
#define B4 "{%8,%9,%10,%11},"
#define C2 "{%12,%13}"
#define C4 "{%12,%13,%14,%15}"
#define FOUR(kind, array) kind(array[0]), kind(array[1]), kind(array[2]), kind(array[3])

#define DENSE_CASES(X)                                                                            \
    X(0, "m16n8k8", "f16.f16.f16.f16" D2 A2 B1_ C2, 16, 8, F16, F16, F16)                         \
    X(1, "m16n8k16", "f32.f16.f16.f32" D4 A4 B2 C4, 16, 16, F16, F16, F32)                        \
    X(2, "m16n8k16", "f32.bf16.bf16.f32" D4 A4 B2 C4, 16, 16, BF16, BF16, F32)                    \
    X(3, "m16n8k4", "f32.tf32.tf32.f32" D4 A2 B1_ C4, 16, 4, F32, F32, F32)                       \
    X(4, "m16n8k8", "f32.tf32.tf32.f32" D4 A4 B2 C4, 16, 8, F32, F32, F32)                        \
    X(5, "m16n8k32", "f32.e4m3.e5m2.f32" D4 A4 B2 C4, 16, 32, E4M3, E5M2, F32)                    \
    X(6, "m8n8k16", "satfinite.s32.u8.s8.s32" D2 A1 B1_ C2, 8, 16, U8, S8, S32)                   \
    X(7, "m16n8k32", "s32.s8.u8.s32" D4 A4 B2 C4, 16, 32, S8, U8, S32)                            \
    X(8, "m8n8k32", "s32.s4.u4.s32" D2 A1 B1_ C2, 8, 32, S4, U4, S32)                             \
    X(9, "m16n8k256", "s32.b1.b1.s32.and.popc" D4 A4 B2 C4, 16, 256, B1, B1, S32)                 \
    X(10, "m8n8k128", "s32.b1.b1.s32.xor.popc" D2 A1 B1_ C2, 8, 128, B1, B1, S32)
#define SPARSE_CASES(X)                                                                           \
    X(11, "m16n8k16", "f32.f16.f16.f32" D4 A2 B2 C4 ",%16,3", 16, 16, F16, F16, F32, 3)           \
    X(12, "m16n8k32", "f32.bf16.bf16.f32" D4 A4 B4 C4 ",%16,1", 16, 32, BF16, BF16, F32, 1)       \
    X(13, "m16n8k16", "f32.tf32.tf32.f32" D4 A4 B4 C4 ",%16,1", 16, 16, F32, F32, F32, 1)         \
    X(14, "m16n8k32", "s32.s8.s8.s32" D4 A2 B2 C4 ",%16,1", 16, 32, S8, S8, S32, 1)               \
    X(15, "m16n8k64", "s32.u8.s8.s32" D4 A4 B4 C4 ",%16,0", 16, 64, U8, S8, S32, 0)               \
    X(16, "m16n8k64", "s32.s4.u4.s32" D4 A2 B2 C4 ",%16,1", 16, 64, S4, U4, S32, 1)               \
    X(17, "m16n8k128", "satfinite.s32.u4.s4.s32" D4 A4 B4 C4 ",%16,0", 16, 128, U4, S4, S32, 0)

#define KERNEL(id, opcode, shape, rest)                                                           \
    __global__ void product##id(Lane *lanes) {                                                    \
        Lane &l = lanes[threadIdx.x];                                                             \
        asm(opcode ".sync.aligned." shape ".row.col." rest ";"                                    \
            : FOUR("+r", l.d)                                                                     \
            : FOUR("r", l.a), FOUR("r", l.b), FOUR("r", l.c), "r"(l.metadata));                   \
    }
#define DENSE_KERNEL(id, shape, rest, ...) KERNEL(id, "mma", shape, rest)
#define SPARSE_KERNEL(id, shape, rest, ...) KERNEL(id, "mma.sp::ordered_metadata", shape, rest)
DENSE_CASES(DENSE_KERNEL)
SPARSE_CASES(SPARSE_KERNEL)

// A[m][k] = m - 2k, B[k][n] = 3k + n and C[m][n] = mn.
__global__ void doubles(double *d) {
    int group = threadIdx.x / 4, member = threadIdx.x % 4;
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1},{%2},{%3},{%4,%5};"
        : "=d"(d[2 * threadIdx.x]), "=d"(d[2 * threadIdx.x + 1])
        : "d"(group - 2.0 * member), "d"(3.0 * member + group), "d"(group * 2.0 * member),
          "d"(group * (2.0 * member + 1)));
}

// Four 8x8x4 products at once. In product q, A[m][k] = m - 2k + q, and B and C are as above.
__global__ void quad_pairs(float *d) {
    int lane = threadIdx.x, q = lane / 4 % 4, top = lane / 16 * 4, own = top + lane % 4;
    alignas(4) __half a_row[4], a_col[4], b_row[4], b_col[4], c[8], narrow[8];
    for (int i = 0; i < 4; i++) {
        a_row[i] = own - 2 * i + q, a_col[i] = top + i - 2 * (lane % 4) + q;
        b_row[i] = 3 * (lane % 4) + top + i, b_col[i] = 3 * i + own;
    }
    for (int i = 0; i < 8; i++) c[i] = own * i;
#define TWO(array) "r"(((uint32_t *)array)[0]), "r"(((uint32_t *)array)[1])
    asm("mma.sync.aligned.m8n8k4.row.row.f16.f16.f16.f16 {%0,%1,%2,%3},{%4,%5},{%6,%7},"
        "{%8,%9,%10,%11};"
        : FOUR("=r", ((uint32_t *)narrow)) : TWO(a_row), TWO(b_row), FOUR("r", ((uint32_t *)c)));
    float wide[8];
    asm("mma.sync.aligned.m8n8k4.col.col.f32.f16.f16.f16 {%0,%1,%2,%3,%4,%5,%6,%7},{%8,%9},"
        "{%10,%11},{%12,%13,%14,%15};"
        : FOUR("=f", wide), FOUR("=f", (wide + 4))
        : TWO(a_col), TWO(b_col), FOUR("r", ((uint32_t *)c)));
    for (int i = 0; i < 8; i++) {
        d[q * 64 + own * 8 + i] = narrow[i];
        d[256 + q * 64 + (top + (lane & 1) + (i & 2)) * 8 + (lane & 2) + (i & 5)] = wide[i];
    }
}

int expected_sum(int q, int m, int n) {
    int sum = m * n;
    for (int k = 0; k < 4; k++) sum += (m - 2 * k + q) * (3 * k + n);
    return sum;
}

int main() {
#define CHECK_SPARSE(id, shape, rest, ...) check(shape "." rest, product##id, __VA_ARGS__);
#define CHECK_DENSE(...) CHECK_SPARSE(__VA_ARGS__, DENSE)
    DENSE_CASES(CHECK_DENSE)
    SPARSE_CASES(CHECK_SPARSE)

    Array<double> d(64);
    doubles<<<1, 32>>>(d.device);
    CHECK_EACH(d, expected_sum(0, i / 8, i % 8));

    Array<float> quads(512);
    quad_pairs<<<1, 32>>>(quads.device);
    CHECK_EACH(quads, expected_sum(i / 64 % 4, i / 8 % 8, i % 8));
}
