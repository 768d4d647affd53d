// Barriers in loops and branches, barriers that vote, and values that live across them.
#include "check.h"

#include <algorithm>

const int threads = 150;

// Odd-even sort, until a vote says that nothing moved.
__global__ void sort_until_still(uint32_t *keys) {
    __shared__ uint32_t row[threads];
    int t = threadIdx.x;
    row[t] = keys[global_index()];
    bool moved;
    do {
        moved = false;
        for (int parity = 0; parity < 2; parity++) {
            __syncthreads();
            if (t % 2 == parity && t + 1 < threads && row[t] > row[t + 1]) {
                uint32_t larger = row[t];
                row[t] = row[t + 1], row[t + 1] = larger, moved = true;
            }
        }
    } while (__syncthreads_or(moved));
    keys[global_index()] = row[t];
}

__global__ void votes(int *out) {
    int t = threadIdx.x;
    out[t] = __syncthreads_count(t % 3 == 0) * 100 + !!__syncthreads_and(t < threads) * 8 +
             !!__syncthreads_and(t != 149) * 4 + !!__syncthreads_or(t == 140) * 2 +
             !!__syncthreads_or(t < 0);
}

// Every kind of value, private to its thread, must survive each turn of the ring.
__global__ void pass_round(long long *out) {
    __shared__ int ring[threads];
    int t = threadIdx.x, token = t;
    double real = t * 0.5;
    bool flag = scramble(t) & 1;
    signed char small = -t % 100;
    long long *mine = out + global_index();
    for (int turn = 0; turn < blockIdx.x; turn++) {
        if (turn % 3 == 2) continue;
        ring[(t + 1) % threads] = token;
        __syncthreads();
        token = ring[t];
        real += 1, flag = !flag;
        __syncthreads();
    }
    *mine = token * 1000000ll + (long long)(real * 2) * 1000 + (flag ? small : 0);
}

int main() {
    Array<uint32_t> keys(3 * threads, scramble), sorted(3 * threads, scramble);
    for (int block = 0; block < 3; block++)
        std::sort(sorted.host + block * threads, sorted.host + (block + 1) * threads);
    sort_until_still<<<3, threads>>>(keys.device);
    CHECK_EACH(keys, sorted[i]);

    Array<int> outcomes(threads);
    votes<<<1, threads>>>(outcomes.device);
    CHECK_EACH(outcomes, 50 * 100 + 8 + 2);

    Array<long long> out(8 * threads);
    pass_round<<<8, threads>>>(out.device);
    CHECK_EACH(out, [](int t, int block) {
        int turns = block - block / 3;
        bool flag = (scramble(t) ^ turns) & 1;
        return (t - turns + threads) % threads * 1000000ll + (t + 2 * turns) * 1000 +
               (flag ? -t % 100 : 0);
    }(i % threads, i / threads));
}
