// nvcc: --jump-table-density=1
// Switches as jump tables and as comparisons, on values that differ by lane and that do not.
#include "same_as_host.h"

BOTH uint32_t step(uint32_t opcode, uint32_t x, uint32_t y) {
    switch (opcode) {
    case 0: return x + y;
    case 1: return x - y * 3;
    case 2: x ^= y;
    case 3: return x << 1 | x >> 31;
    case 4: return x / (y | 1);
    case 5: return scramble(x);
    case 6:
        for (; y % 5; y /= 2) x += y;
        return x;
    case 8: return x % 1000;
    case 9: return ~x;
    case 10: return x * x + y;
    default: return y;
    }
}

BOTH uint64_t program_per_thread(uint32_t i, uint32_t seed) {
    uint32_t x = i;
    for (uint32_t k = 0; k < 20 + seed; k++) x = step(scramble(i * 50 + k) % 12, x, i + k);
    return x;
}

BOTH uint64_t one_program(uint32_t i, uint32_t seed) {
    uint32_t x = i;
    for (uint32_t k = 0; k < 20 + seed; k++) x = step(scramble(seed + k) % 12, x, i + k);
    return x;
}

BOTH uint64_t sparse(uint32_t i, uint32_t seed) {
    switch ((int)(i * i) - 100) {
    case -100: return seed;
    case -19: return scramble(seed);
    case 0: i += 4;
    case 21:
    case 9900: return i * seed;
    case 89900: return 5;
    }
    return i;
}

int main() {
    SAME_AS_HOST(program_per_thread);
    SAME_AS_HOST(one_program);
    SAME_AS_HOST(sparse);
}
