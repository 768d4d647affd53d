// Loops that the lanes of a warp leave at different times and by different ways.
#include "same_as_host.h"

BOTH uint64_t collatz(uint32_t i, uint32_t seed) {
    uint64_t n = i + seed + 1, peak = n, steps = 0;
    for (; n != 1; steps++) {
        n = n & 1 ? 3 * n + 1 : n / 2;
        if (n > peak) peak = n;
    }
    return peak << 16 | steps;
}

BOTH uint64_t break_and_continue(uint32_t i, uint32_t seed) {
    uint64_t sum = 0;
    for (uint32_t a = 0; a < i % 7 + seed; a++) {
        if (scramble(i + a) % 4 == 0) continue;
        for (uint32_t b = a; b < 20; b++) {
            uint32_t roll = scramble(i * 31 + a * 7 + b);
            if (roll % 11 == 0) break;
            if (roll % 3 == 0) continue;
            if (roll % 97 == 1) return sum + 1000;
            for (uint32_t c = roll % 4; c; c--) sum = sum * 3 + c;
        }
        if (sum % 13 == 5) break;
        sum += a;
    }
    return sum;
}

// `state` is the same in all lanes still inside the loop, but each keeps the one that it left with.
BOTH uint64_t uniform_inside_only(uint32_t i, uint32_t seed) {
    uint32_t state = seed, turns = 0;
    do {
        state = scramble(state);
        turns++;
    } while ((state ^ i) % 9);
    uint64_t sum = 0;
    for (uint32_t k = 0; k < turns; k++) sum = sum * 5 + state;
    return sum;
}

BOTH uint64_t values_that_swap(uint32_t i, uint32_t seed) {
    uint32_t a = seed, b = i, c = 3;
#pragma unroll 1
    for (uint32_t k = 0; k < i % 11; k++) {
        uint32_t first = a;
        a = b, b = c, c = first;
    }
    return (uint64_t)a << 40 | b << 20 | c;
}

BOTH uint64_t flag_set_in_loop(uint32_t i, uint32_t seed) {
    bool found = false, odd = false;
    uint32_t k = 0;
    for (; k < 5 + seed && !found; k++) {
        found = scramble(i * 64 + k) % 6 == 0;
        odd ^= scramble(k) & 1;
    }
    return k * 4 + found * 2 + odd;
}

BOTH uint64_t uniform_loop_in_branch(uint32_t i, uint32_t seed) {
    uint32_t x = seed;
    for (uint32_t outer = 0; outer < 3 + seed; outer++)
        if (scramble(i + outer) & 16)
            for (uint32_t inner = 0; inner < seed; inner++) x = scramble(x + inner);
    return x;
}

int main() {
    SAME_AS_HOST(collatz);
    SAME_AS_HOST(break_and_continue);
    SAME_AS_HOST(uniform_inside_only);
    SAME_AS_HOST(values_that_swap);
    SAME_AS_HOST(flag_set_in_loop);
    SAME_AS_HOST(uniform_loop_in_branch);
}
