// Indexes that rise by one from lane to lane, but wrap round in the middle of a warp.
// not on level-zero: Intel's CPU runtime vectorises it wrongly (see tests/test_spirv.py)
#include "check.h"

#include <climits>

__global__ void widen(uint64_t *as_unsigned, int64_t *as_signed, uint32_t base) {
    uint32_t index = base + threadIdx.x;
    as_unsigned[threadIdx.x] = index;
    as_signed[threadIdx.x] = (int64_t)(int32_t)index * 12;
}

__global__ void compare(int *out, uint32_t base, uint32_t limit) {
    uint32_t index = base + threadIdx.x;
    out[threadIdx.x] = (index < limit) + 2 * ((int32_t)index < (int32_t)limit);
}

// Lanes below `shift` wrap to huge indexes and sit out; the others' base is out of range.
__global__ void shifted_copy(const int *in, int *out, uint32_t shift, uint32_t n) {
    uint32_t index = threadIdx.x - shift;
    if (index < n) out[index] = in[index];
}

template <class Narrow> __global__ void narrow_index(const int *in, int *out, uint32_t base) {
    out[threadIdx.x] = in[(Narrow)(base + threadIdx.x)];
}

__global__ void ring(const int *in, int *out, uint32_t head, uint32_t size) {
    out[(head + threadIdx.x) & 63] = in[(head + threadIdx.x) % size];
}

// The pointer is biased so that the indexes next to 2^31 or 2^32 land in the array.
template <class Index> __global__ void at_the_edge(int *biased, uint32_t base, uint32_t edge) {
    uint32_t index = base + threadIdx.x;
    if (index - edge < 40) biased[(Index)index] = threadIdx.x;
}

int main() {
    for (uint32_t base : {0u, 0x7ffffff0u, 0xfffffff5u}) {
        Array<uint64_t> as_unsigned(64);
        Array<int64_t> as_signed(64);
        widen<<<1, 64>>>(as_unsigned.device, as_signed.device, base);
        CHECK_EACH(as_unsigned, (uint32_t)(base + i));
        CHECK_EACH(as_signed, (int64_t)(int32_t)(base + i) * 12);
        for (uint32_t limit : {10u, 0x7ffffff8u, 0xfffffffau}) {
            Array<int> out(64);
            compare<<<1, 64>>>(out.device, base, limit);
            CHECK_EACH(out, ((uint32_t)(base + i) < limit) + 2 * ((int)(base + i) < (int)limit));
        }
    }

    Array<int> in(65536, [](int i) { return i + 1; }), out(64);
    shifted_copy<<<1, 64>>>(in.device, out.device, 5, 40);
    CHECK_EACH(out, i < 40 ? i + 1 : 0);
    narrow_index<uint8_t><<<1, 64>>>(in.device, out.device, 250);
    CHECK_EACH(out, (uint8_t)(250 + i) + 1);
    narrow_index<int8_t><<<1, 64>>>(in.device + 128, out.device, 120);
    CHECK_EACH(out, (int8_t)(120 + i) + 129);
    narrow_index<uint16_t><<<1, 64>>>(in.device, out.device, 65530);
    CHECK_EACH(out, (uint16_t)(65530 + i) + 1);
    ring<<<1, 64>>>(in.device, out.device, 50, 60);
    CHECK_EACH(out, (i < 50 ? i + 64 : i) % 60 + 1);

    Array<int> edge(40);
    at_the_edge<int><<<1, 64>>>(edge.device - (int64_t)INT_MIN, 0x7ffffff9u, 0x80000000u);
    CHECK_EACH(edge, i + 7);
    at_the_edge<uint32_t><<<1, 64>>>(edge.device, 0xfffffffdu, 0);
    CHECK_EACH(edge, i + 3);
}
