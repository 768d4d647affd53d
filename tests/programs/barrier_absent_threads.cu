// Threads that return while the rest of their block still has barriers to pass.
#include "check.h"

const int threads = 100;

// The loop would never end for a block in which all have returned, and `steps` is then null.
__global__ void rotate(int *out, int n, unsigned turns, const int *__restrict__ steps) {
    __shared__ int ring[threads];
    int t = threadIdx.x, token = t;
    if (t >= n) return;
    for (unsigned left = turns; left != 1; left /= 2) {
        ring[t] = token;
        __syncthreads();
        token = ring[(t + *steps) % n];
        __syncthreads();
    }
    out[t] = token;
}

// What a thread wrote last is there for the others after the next barrier.
__global__ void last_words(int *out) {
    __shared__ int notes[threads];
    int t = threadIdx.x;
    if (t % 2) {
        int sum = 0;
        for (int k = 0; k < t; k++) sum += scramble(k) % 10;
        notes[t] = sum;
        return;
    }
    __syncthreads();
    out[t] = notes[t + 1];
}

// Each leaves after as many turns as it has work for, and nothing else ends the loop.
__global__ void uneven_shares(int *counts, int n) {
    for (int i = threadIdx.x; i < n; i += threads) {
        int present = __syncthreads_count(1);
        counts[i] = present;
    }
}

// Those that skip the barrier share their last steps with those that pass it.
__global__ void common_ending(int *out, int n) {
    __shared__ int row[threads];
    int t = threadIdx.x, value = -1;
    if (t < n) {
        row[t] = t * t;
        __syncthreads();
        value = row[n - 1 - t];
    }
    out[t] = value;
}

// The block's own data says how long it goes on, and who takes part.
__global__ void counted_in_memory(int *out, int *plan) {
    __shared__ int total;
    if (threadIdx.x >= plan[0]) return;
    if (threadIdx.x == 0) total = 0;
    for (int turn = 0; turn < plan[1]; turn++) {
        __syncthreads();
        if (threadIdx.x == turn) total += turn;
    }
    __syncthreads();
    out[threadIdx.x] = total;
}

__device__ __noinline__ int halve(int *row, int n) {
    if (n == 1) return row[0];
    if (threadIdx.x < n / 2) row[threadIdx.x] += row[threadIdx.x + n / 2];
    __syncthreads();
    return halve(row, n / 2) ^ n;
}

__global__ void barrier_in_recursion(int *out) {
    __shared__ int row[64];
    row[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = halve(row, blockDim.x);
}

int main() {
    Array<int> step(1, [](int) { return 3; });
    for (int n : {0, 1, 37, threads}) {
        Array<int> rotated(threads), ended(threads);
        rotate<<<1, threads>>>(rotated.device, n, n ? 32 : 0, n ? step.device : nullptr);
        CHECK_EACH(rotated, (int)i < n ? (i + 5 * 3) % n : 0);
        common_ending<<<1, threads>>>(ended.device, n);
        CHECK_EACH(ended, (int)i < n ? int((n - 1 - i) * (n - 1 - i)) : -1);
    }
    Array<int> notes(threads), counts(250), totals(threads), halved(64);
    last_words<<<1, threads>>>(notes.device);
    CHECK_EACH(notes, [](int t) {
        int sum = 0;
        for (int k = 0; k <= t; k++) sum += scramble(k) % 10;
        return t % 2 ? 0 : sum;
    }(i));
    uneven_shares<<<1, threads>>>(counts.device, 250);
    CHECK_EACH(counts, i < 200 ? threads : 50);
    Array<int> plan(2, [](int i) { return i ? 20 : 45; });
    counted_in_memory<<<1, threads>>>(totals.device, plan.device);
    CHECK_EACH(totals, i < 45 ? 190 : 0);
    barrier_in_recursion<<<1, 64>>>(halved.device);
    CHECK_EACH(halved, 63 * 32 ^ 126);
}
