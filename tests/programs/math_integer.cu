// Integer arithmetic of every width, and the bit intrinsics.
#include "same_as_host.h"

// Has every magnitude, unlike a uniformly random word.
BOTH uint64_t wide(uint32_t i) {
    return ((uint64_t)scramble(i) << 32 | scramble(~i)) >> scramble(i + 9) % 64;
}

BOTH uint64_t mix(uint64_t digest, uint64_t value) { return (digest ^ value) * 0x100000001b3 + 1; }

template <class T> BOTH uint64_t arithmetic(uint32_t i, uint32_t seed) {
    T a = i & 1 ? wide(i) : -wide(i), b = i & 2 ? wide(i + 999) : -wide(i + 999);
    if (b == 0 || b == (T)-1) b = 3;
    T uniform = seed + 2;
    uint64_t digest = 0;
    for (T value : {T(a / b), T(a % b), T(a / 7), T(a % 10), T(a / uniform), T(a % uniform),
                    T(a >> i % (8 * sizeof a)), a < b ? a : b, T((uint64_t)a * b), T(a > b)})
        digest = mix(digest, value);
    return digest;
}

BOTH uint64_t all_widths(uint32_t i, uint32_t seed) {
    return arithmetic<int8_t>(i, seed) + arithmetic<uint16_t>(i, seed) +
           arithmetic<int32_t>(i, seed) + 3 * arithmetic<uint32_t>(i, seed) +
           arithmetic<int64_t>(i, seed) + 5 * arithmetic<uint64_t>(i, seed);
}

BOTH uint64_t double_width(uint32_t i, uint32_t seed) {
    unsigned __int128 product = (unsigned __int128)wide(i) * wide(i + 1) + seed;
    __int128 negative = (__int128)(int64_t)~wide(i) * (int64_t)wide(i + 2);
    return mix(mix(product >> 64, product / (wide(i + 3) | 1)), negative >> i % 128);
}

// A sum carries or not, whether or not the sum that it was made from did.
BOTH uint64_t carries(uint32_t i, uint32_t seed) {
    uint32_t a = scramble(i), low = a + scramble(i + 1);
    uint32_t high = scramble(i + 2) + scramble(i + 3), raised = high + (low < a);
    uint64_t product = wide(i) * wide(i + 1), sum = product + seed;
    uint64_t other = wide(i + 2) * wide(i + 3), next = other + 1;
    uint64_t digest = mix(mix(mix(low, raised), sum), next);
    return digest + (raised < high) + 2 * (sum < product) + 4 * (next == 0);
}

#ifdef __CUDA_ARCH__
#define EITHER(device, host) (uint64_t)(device)
#else
#define EITHER(device, host) (uint64_t)(host)
#endif

BOTH uint32_t reversed(uint32_t x) {
    uint32_t result = 0;
    for (int bit = 0; bit < 32; bit++) result |= (x >> bit & 1) << (31 - bit);
    return result;
}

BOTH uint64_t intrinsics(uint32_t i, uint32_t seed) {
    uint64_t w = wide(i + seed), digest = 0;
    uint32_t a = w, b = scramble(i);
    for (uint64_t value : {
             EITHER(__popcll(w), __builtin_popcountll(w)),
             EITHER(__clz(a), a ? __builtin_clz(a) : 32),
             EITHER(__clzll(w), w ? __builtin_clzll(w) : 64),
             EITHER(__ffs(a), __builtin_ffs(a)),
             EITHER(__brev(a), reversed(a)),
             EITHER(__mulhi(a, b), (int64_t)(int)a * (int)b >> 32),
             EITHER(__umul24(a, b), (a & 0xffffff) * (b & 0xffffff)),
             EITHER(__byte_perm(a, b, 0x0123), __builtin_bswap32(a)),
             EITHER(__funnelshift_r(a, b, i), (uint32_t)(((uint64_t)b << 32 | a) >> i % 32)),
             EITHER(__usad(a, b, 5), (a > b ? a - b : b - a) + 5),
             EITHER(__dp4a(a, 0x01000201u, 1u), (a & 255) + 2 * (a >> 8 & 255) + (a >> 24) + 1),
         })
        digest = mix(digest, value);
    return digest;
}

int main() {
    SAME_AS_HOST(all_widths);
    SAME_AS_HOST(double_width);
    SAME_AS_HOST(carries);
    SAME_AS_HOST(intrinsics);
}
