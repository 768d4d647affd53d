// Branches that split a warp, mixed with branches that do not.
// not on level-zero: Intel's CPU runtime vectorises it wrongly (see tests/test_spirv.py)
#include "same_as_host.h"

// The loop keeps nvcc from turning a branch that calls this into a select.
BOTH uint32_t work(uint32_t x, uint32_t rounds) {
    for (uint32_t i = 0; i <= rounds; i++) x = scramble(x);
    return x;
}

BOTH uint64_t nested(uint32_t i, uint32_t seed) {
    uint32_t x = i;
    if (i & 1) {
        if (seed > 5) x = work(x, seed);
        else if (i & 2) x = work(x + 1, 2 * seed);
        x += 3;
    } else if (i % 3 == 0) {
        if (i & 4) return work(seed, seed);
        x = work(x ^ 5, seed + 1);
    }
    return x + 11ull;
}

BOTH uint64_t short_circuits(uint32_t i, uint32_t seed) {
    uint32_t calls = 0;
    auto test = [&](uint32_t bit) { return work(i + ++calls, seed) >> bit & 1; };
    bool outcome = (test(1) && test(2)) || (test(3) && (test(4) || !test(5)));
    return calls * 2 + outcome;
}

// Both sides give a value that is the same in all their lanes; after the join it is not.
BOTH uint64_t uniform_sides(uint32_t i, uint32_t seed) {
    uint32_t count = scramble(i) & 8 ? work(seed, seed) % 5 : work(seed + 1, seed + 2) % 9 + 5;
    return work(seed, count);
}

BOTH uint64_t whole_warps_and_single_lanes(uint32_t i, uint32_t seed) {
    if (i / 32 == 3) return work(1, seed);
    if (i == 17 + seed) return work(2, seed);
    if (i > 10000) return work(3, seed);
    return i % 32 == 31 ? work(i, seed) : 4;
}

int main() {
    SAME_AS_HOST(nested);
    SAME_AS_HOST(short_circuits);
    SAME_AS_HOST(uniform_sides);
    SAME_AS_HOST(whole_warps_and_single_lanes);
}
