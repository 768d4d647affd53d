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

// Only some of the threads that meet give a count. Those that do not also reduce, and go on
// meeting after a warp has left.
__global__ void meet_with_and_without_count(int *out, int rounds) {
    __shared__ int values[96];
    int t = threadIdx.x, sum = 0;
    for (int round = 0; round < rounds; round++) {
        values[t] = t * round;
        if (t < 32) wait<0, 96>();
        else asm volatile("bar.sync 0;" ::: "memory");
        sum += values[(t + 32) % 96];
        __syncthreads();
    }
    if (t >= 70 || t < 32) {
        out[t] = sum;
        return;
    }
    out[t] = sum + __syncthreads_count(t % 2);
}

// The barrier's number is known only at run time, and the counting side does not wait.
__global__ void arrive_where_others_wait(int *out, int barrier) {
    __shared__ int values[32];
    int t = threadIdx.x;
    if (t >= 64) {
        values[t - 64] = t;
        asm volatile("bar.arrive %0, 96;" ::"r"(barrier) : "memory");
    } else {
        asm volatile("bar.sync 3;" ::: "memory");
        out[t] = values[t % 32];
    }
    asm volatile("bar.sync 4;" ::: "memory");
}

int main() {
    Array<int> sums(96), out(128);
    hand_over<<<1, 96>>>(sums.device, 10);
    CHECK_EACH(sums, i < 32 ? 45 * (31 - i) : 0);
    meet_from_two_places<<<1, 128>>>(out.device);
    CHECK_EACH(out, i < 64 ? -(i + 64) : (i - 64) * 2);
    meet_with_and_without_count<<<1, 96>>>(sums.device, 5);
    CHECK_EACH(sums, (i + 32) % 96 * 10 + (i >= 32 && i < 70 ? 19 : 0));
    Array<int> received(64);
    arrive_where_others_wait<<<1, 96>>>(received.device, 3);
    CHECK_EACH(received, 64 + i % 32);
}
