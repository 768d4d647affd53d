// nvcc: -arch=sm_80
// PTX as people write it by hand, and instructions that nvcc seldom emits.
#include "check.h"

const int RESULTS = 13;

__global__ void syntax(uint32_t *out) {
    uint32_t t = threadIdx.x, *r = out + t * RESULTS;
    asm("{ .reg .b32 x, y<2>; mov.b32 x, 5; { .reg .f32 x; mov.f32 x, 2.5e+0; mov.b32 y1, x; }"
        "add.u32 %0, x, y1; }" : "=r"(r[0]));
    asm("mad.lo.s32 %0, %1, (1 << 4) + WARP_SZ / 2 /* } ; */, ~0 ? -7 : 9; // {"
        : "=r"(r[1]) : "r"(t));
    asm("{ .reg .v2 .u16 v; mov.b32 {v.x, v.y}, %1; add.u16 v.g, v.r, 3; mov.b32 %0, v; }"
        : "=r"(r[2]) : "r"(t));
    asm("{ .reg .pred p, q; setp.lt.u32 p|q, %1, 9; mov.u32 %0, 1; @!p mov.u32 %0, 2;"
        "@q add.u32 %0, %0, 4; }" : "=&r"(r[3]) : "r"(t));
    asm("{ targets: .branchtargets a, b, c, a; brx.idx %1, targets;"
        "a: mov.u32 %0, 10; bra end; b: mov.u32 %0, 20; bra end; c: mov.u32 %0, 30; end: }"
        : "=r"(r[4]) : "r"(t % 4));
    asm("{ .reg .b8 a, b; mov.b32 {a, b, _, _}, %1; mov.b32 %0, {b, a, a, b}; }"
        : "=r"(r[5]) : "r"(0x100 + t));
    asm("{ .local .b32 cell; .reg .u64 p; st.u32 [cell], %1; cvta.local.u64 p, cell;"
        "ld.s8 %0, [p + 2 - 1]; }" : "=r"(r[6]) : "r"(t << 11) : "memory");
    asm("{ mov.u32 %0, 0; again: add.u32 %0, %0, 010; .reg .pred p; setp.le.u32 p, %0, %1;"
        "@p bra again; { bra again; again: } }" : "=&r"(r[7]) : "r"(t));
    asm("{ .reg .b128 wide; .reg .b64 a, b; mov.b128 wide, {%1, %2}; mov.b128 {a, b}, wide;"
        "sub.u64 a, a, b; mov.b64 {%0, _}, a; }" : "=r"(r[8]) : "l"(t * 5ull), "l"(t * 2ull));
    // The flag that an addition leaves is the opposite of a borrow.
    asm("{ .reg .u32 x; add.cc.u32 x, %1, 0xfffffff0; subc.u32 %0, 100, 0; }" : "=r"(r[9]) : "r"(t));
    asm("{ .reg .u32 x; sub.cc.u32 x, %1, 16; addc.u32 %0, 100, 0; }" : "=r"(r[10]) : "r"(t));
    asm("{ .reg .u32 x; mov.u32 %0, %%lanemask_le; mov.u32 x, %%lanemask_gt; sub.u32 %0, %0, x; }"
        : "=r"(r[11]));
    volatile uint32_t *scratch = (uint32_t *)alloca(4 * (t + 1));
    for (uint32_t i = 0; i <= t; i++) scratch[i] = i * i;
    r[12] = scratch[t / 2];
}

__constant__ int constant_table[4];

__global__ void spaces(int *out, const __grid_constant__ int4 parameter, int pick) {
    __shared__ int shared[4];
    int local[4];
    const int *pointers[] = {out, constant_table, shared, local};
    const int *p = pointers[(threadIdx.x + pick) % 4];
    int spaces = __isGlobal(p) | __isConstant(p) << 1 | __isShared(p) << 2 | __isLocal(p) << 3;
    out[threadIdx.x] = spaces + (&parameter.x)[threadIdx.x];
}

// Only lanes outside GAPS take part, and lanes that agree modulo 3 have equal keys.
const uint32_t GAPS = 0x00ff0f12;

__global__ void with_gaps(int *out) {
    int lane = threadIdx.x, *r = out + 4 * lane, same;
    if (GAPS >> lane & 1) return;
    r[0] = __reduce_add_sync(~GAPS, lane);
    r[1] = __reduce_min_sync(~GAPS, 7 - lane);
    r[2] = __match_any_sync(~GAPS, (long long)(lane % 3) << 40);
    r[3] = __match_all_sync(~GAPS, 5, &same) + same;
}

__global__ void half_words(unsigned short *counts) {
    unsigned short *own = counts + threadIdx.x % 3, old = 0, seen;
    while ((seen = atomicCAS(own, old, (unsigned short)(old + 1))) != old) old = seen;
}

int main() {
    Array<uint32_t> out(32 * RESULTS);
    syntax<<<1, 32>>>(out.device);
    out.download();
    for (uint32_t t = 0; t < 32; t++) {
        const uint32_t up_to = ~0u >> (31 - t);
        const uint32_t expected[RESULTS] = {
            0x40200005, 32 * t - 7, t | (t + 3) << 16, t < 9 ? 1u : 6u, t % 4 % 3 * 10 + 10,
            0x01000001 + t * 0x10100, uint32_t(int8_t(t << 3)), t / 8 * 8 + 8,
            3 * t, 99u + (t >= 16), 100u + (t >= 16),
            up_to - ~up_to, t / 2 * (t / 2)};
        for (int i = 0; i < RESULTS; i++)
            if (out[t * RESULTS + i] != expected[i])
                FAIL("result %d of thread %u is %#x", i, t, out[t * RESULTS + i]);
    }

    Array<int> found(4);
    spaces<<<1, 4>>>(found.device, {100, 200, 300, 400}, 0);
    CHECK_EACH(found, (1 << i) + 100 * (i + 1));

    Array<int> reduced(128);
    with_gaps<<<1, 32>>>(reduced.device);
    reduced.download();
    int sum = 0;
    for (int lane = 0; lane < 32; lane++) sum += GAPS >> lane & 1 ? 0 : lane;
    for (int lane = 0; lane < 32; lane++) {
        if (GAPS >> lane & 1) continue;
        CHECK_EQUAL(reduced[4 * lane], sum);
        CHECK_EQUAL(reduced[4 * lane + 1], 7 - 31);
        CHECK_EQUAL(reduced[4 * lane + 2], int(0x49249249u << lane % 3 & ~GAPS));
        CHECK_EQUAL(reduced[4 * lane + 3], int(~GAPS + 1));
    }

    Array<unsigned short> counts(4);
    half_words<<<2, 48>>>(counts.device);
    CHECK_EACH(counts, i < 3 ? 32 : 0);
}
