// Warps with different jobs meet at numbered barriers that count only some of the block.
#include "check.h"

template <int barrier, int threads> __device__ void wait() {
    asm volatile("bar.sync %0, %1;" ::"n"(barrier), "n"(threads) : "memory");
}
template <int barrier, int threads> __device__ void arrive() {
    asm volatile("bar.arrive %0, %1;" ::"n"(barrier), "n"(threads) : "memory");
}

// The last warp produces and the first consumes; the one between takes no part.
__global__ void hand_over(int *out, int rounds) {
    __shared__ int slot[32];
    const int full = 1, empty = 2;
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32, sum = 0;
    for (int round = 0; round < rounds; round++)
        if (warp == 2) {
            slot[lane] = round * lane;
            arrive<full, 64>();
            wait<empty, 64>();
        } else if (warp == 0) {
            wait<full, 64>();
            sum += slot[31 - lane];
            arrive<empty, 64>();
        }
    __syncthreads();
    out[threadIdx.x] = sum;
}

// One barrier, reached through two different instructions.
__global__ void meet_from_two_places(int *out) {
    __shared__ int values[128];
    int t = threadIdx.x;
    if (t < 64) {
        values[t] = t;
        wait<0, 128>();
        out[t] = values[t + 64];
    } else {
        values[t] = -t;
        wait<0, 128>();
        out[t] = values[t - 64] * 2;
    }
}

int main() {
    Array<int> sums(96), out(128);
    hand_over<<<1, 96>>>(sums.device, 10);
    CHECK_EACH(sums, i < 32 ? 45 * (31 - i) : 0);
    meet_from_two_places<<<1, 128>>>(out.device);
    CHECK_EACH(out, i < 64 ? -(i + 64) : (i - 64) * 2);
}
