// Carries out of sums whose own terms have wrapped, in each way that programs spell them.
#include "check.h"

const int WAYS = 6;

__host__ __device__ uint64_t carry(int way, const uint32_t *v) {
    uint32_t wrapped = v[0] + v[1], low = v[2] + v[3], in = low < v[2];
    uint64_t wide = uint64_t(wrapped) << 32 | v[2], short_of = uint64_t(v[0] - v[1]) << 32 | v[2];
    switch (way) {
    case 0: return (wrapped + in < wrapped) + 2 * uint64_t(wrapped + in) + low;
    case 1: return (uint32_t(uint64_t(wrapped) + in >> 32) ^ wrapped + in) + low;
    case 2: return (wide + v[3] < wide) + 2 * (wide + v[3]);
    case 3: return (wide + 1 == 0) + 2 * (wide + 1);
    case 4: return ~wide < v[3] ? ~0ull : wide + v[3];
    default: return short_of > v[3] ? short_of - v[3] : 0;
    }
}

template <int way> __global__ void carries(const uint32_t *in, uint64_t *out) {
    out[way * 256 + threadIdx.x] = carry(way, in + 4 * threadIdx.x);
}

int main() {
    const uint32_t EDGES[] = {0, 1, 0xFFFFFFFE, 0xFFFFFFFF};
    Array<uint32_t> in(1024, [&](int i) { return EDGES[i / 4 >> i % 4 * 2 & 3]; });
    Array<uint64_t> out(WAYS * 256);
    for (auto kernel : {carries<0>, carries<1>, carries<2>, carries<3>, carries<4>, carries<5>})
        kernel<<<1, 256>>>(in.device, out.device);
    CHECK_EACH(out, carry(i / 256, in.host + i % 256 * 4));
}
