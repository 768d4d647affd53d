// Control flow with no structure: loops with several entries, and jumps out of several loops.
#include "same_as_host.h"

BOTH uint64_t two_entries(uint32_t i, uint32_t seed) {
    uint32_t x = i, fuel = i % 9 + seed + 1;
    if (scramble(i) & 1) goto second;
first:
    x = scramble(x) + 1;
    if (--fuel == 0) return x;
second:
    x = x * 7 ^ x >> 3;
    if (x % 5 == 0) return x + (1ull << 32);
    goto first;
}

BOTH uint64_t state_machine(uint32_t i, uint32_t seed) {
    uint32_t x = scramble(i + seed), steps = 0;
    uint64_t trail = 0;
    if (i % 3 == 1) goto green;
    if (i % 3 == 2) goto blue;
red:
    trail = trail * 4 + 1, x = scramble(x);
    if (++steps > 25) return trail;
    if (x & 1) goto blue;
green:
    trail = trail * 4 + 2, x = scramble(x + 1);
    if (x % 16 == 0) return ~trail;
    if (x & 2) goto red;
blue:
    trail = trail * 4 + 3, x = scramble(x + 2);
    if (++steps > 25) return trail + steps;
    if (x & 4) goto green;
    goto red;
}

BOTH uint64_t out_of_three_loops(uint32_t i, uint32_t seed) {
    uint32_t a, b = 0, c = 0;
    for (a = 0; a < 4 + seed; a++) {
        for (b = 0; b < 5; b++)
            for (c = 0; c < 3 + seed; c++) {
                uint32_t roll = scramble(i << 12 | a << 8 | b << 4 | c);
                if (roll % 101 == 0) goto done;
                if (roll % 23 == 0) goto next;
            }
    next:;
    }
done:
    return a << 16 | b << 8 | c;
}

BOTH uint64_t duffs_device(uint32_t i, uint32_t seed) {
    uint32_t count = i % 23 + seed + 1, turns = (count + 3) / 4, x = i;
    switch (count % 4) {
    case 0:
        do {
            x = scramble(x);
        case 3: x = x * 3 + 1;
        case 2: x ^= x >> 7;
        case 1: x += turns;
        } while (--turns);
    }
    return x;
}

int main() {
    SAME_AS_HOST(two_entries);
    SAME_AS_HOST(state_machine);
    SAME_AS_HOST(out_of_three_loops);
    SAME_AS_HOST(duffs_device);
}
