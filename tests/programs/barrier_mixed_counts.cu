// not native: an H100 ends one of these kernels with an illegal instruction
// Threads that give a barrier a count meet threads that give it none.
#include "check.h"

// Only some of the threads that meet give a count. Those that do not also reduce, and go on
// meeting after a warp has left.
__global__ void meet_with_and_without_count(int *out, int rounds) {
    __shared__ int values[96];
    int t = threadIdx.x, sum = 0;
    for (int round = 0; round < rounds; round++) {
        values[t] = t * round;
        if (t < 32) asm volatile("bar.sync 0, 96;" ::: "memory");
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
    Array<int> sums(96);
    meet_with_and_without_count<<<1, 96>>>(sums.device, 5);
    CHECK_EACH(sums, (i + 32) % 96 * 10 + (i >= 32 && i < 70 ? 19 : 0));
    Array<int> received(64);
    arrive_where_others_wait<<<1, 96>>>(received.device, 3);
    CHECK_EACH(received, 64 + i % 32);
}
