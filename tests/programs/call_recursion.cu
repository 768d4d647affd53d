// Recursion whose depth differs from lane to lane.
#include "same_as_host.h"

BOTH uint32_t fibonacci(uint32_t n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
BOTH uint64_t direct(uint32_t i, uint32_t seed) { return fibonacci((i + seed) % 14); }

BOTH __noinline__ uint32_t pong(uint32_t x, int depth);
BOTH __noinline__ uint32_t ping(uint32_t x, int depth) {
    return depth ? pong(scramble(x), depth - 1) * 3 + x : x;
}
BOTH __noinline__ uint32_t pong(uint32_t x, int depth) {
    return x % 8 ? ping(x + 1, depth) ^ x : depth;
}
BOTH uint64_t mutual(uint32_t i, uint32_t seed) { return ping(i, i % 9 + seed); }

// Each level has an array of its own, and works on its caller's through a pointer.
BOTH void merge_sort(uint16_t *keys, int n) {
    if (n < 2) return;
    uint16_t copy[20];
    for (int k = 0; k < n; k++) copy[k] = keys[k];
    int half = n / 2, left = 0, right = half;
    merge_sort(copy, half);
    merge_sort(copy + half, n - half);
    for (int k = 0; k < n; k++)
        keys[k] = right == n || (left < half && copy[left] < copy[right]) ? copy[left++]
                                                                         : copy[right++];
}
BOTH uint64_t with_frames(uint32_t i, uint32_t seed) {
    uint16_t keys[20];
    int n = (i + seed) % 20 + 1;
    for (int k = 0; k < n; k++) keys[k] = scramble(i * 20 + k);
    merge_sort(keys, n);
    uint64_t digest = 0;
    for (int k = 0; k < n; k++) digest = digest * 31 + keys[k];
    return digest;
}

int main() {
    OK(cudaDeviceSetLimit(cudaLimitStackSize, 8192));
    SAME_AS_HOST(direct);
    SAME_AS_HOST(mutual);
    SAME_AS_HOST(with_frames);
}
