// Since Volta, lanes in different branches can meet at __syncwarp and at shuffles.
#include "check.h"

__global__ void exchange_across_branches(int *out) {
    __shared__ int slots[64];
    int t = threadIdx.x;
    if (t % 2) {
        slots[t] = t * 10;
        __syncwarp();
        out[t] = slots[t - 1] + 1;
    } else {
        slots[t] = scramble(t) % 100;
        __syncwarp();
        atomicAdd(&out[t], slots[t + 1]);
    }
}

__global__ void shuffle_across_branches(int *out) {
    int t = threadIdx.x;
    if (t % 32 < 16) out[t] = __shfl_down_sync(~0u, t * 2, 16);
    else atomicAdd(&out[t], __shfl_down_sync(~0u, t * 3, 0));
}

// Lanes come out of the loop at different times, and wait for each other after it.
__global__ void after_uneven_work(uint32_t *out) {
    __shared__ uint32_t slots[64];
    uint32_t t = threadIdx.x, x = t;
    for (uint32_t turn = 0; turn < t % 7; turn++) x = scramble(x);
    slots[t] = x;
    __syncwarp();
    out[t] = slots[t ^ 31];
}

// The old idiom, which leans on a warp's lanes running in step.
__global__ void volatile_tail(int *out) {
    __shared__ volatile int sums[64];
    int t = threadIdx.x;
    sums[t] = t;
    __syncthreads();
    if (t < 32) {
#pragma unroll
        for (int step = 32; step; step /= 2) sums[t] += sums[t + step];
    }
    if (t == 0) *out = sums[0];
}

int main() {
    Array<int> exchanged(64), shuffled(64), sum(1);
    exchange_across_branches<<<1, 64>>>(exchanged.device);
    CHECK_EACH(exchanged, i % 2 ? scramble(i - 1) % 100 + 1 : (i + 1) * 10);
    shuffle_across_branches<<<1, 64>>>(shuffled.device);
    CHECK_EACH(shuffled, (i | 16) * 3);

    Array<uint32_t> out(64);
    after_uneven_work<<<1, 64>>>(out.device);
    CHECK_EACH(out, [](uint32_t t) {
        uint32_t x = t;
        for (uint32_t turn = 0; turn < t % 7; turn++) x = scramble(x);
        return x;
    }(i ^ 31));
    volatile_tail<<<1, 64>>>(sum.device);
    CHECK_EACH(sum, 63 * 32);
}
