// Locks that the lanes of one warp fight over, as well as warps and blocks.
#include "check.h"

__device__ void lock(int *mutex) {
    while (atomicCAS(mutex, 0, 1)) {}
    __threadfence();
}

__device__ void unlock(int *mutex) {
    __threadfence();
    atomicExch(mutex, 0);
}

__global__ void spin_lock(int *mutex, volatile int *count) {
    lock(mutex);
    *count = *count + 1;
    unlock(mutex);
}

__global__ void ticket_lock(int *next, volatile int *serving, volatile int *count) {
    int ticket = atomicAdd(next, 1);
    while (*serving != ticket) {}
    *count = *count + 2;
    __threadfence();
    *serving = ticket + 1;
}

// Each thread holds two locks at once, several times over, and then meets the others at a barrier.
__global__ void transfers(int *out) {
    __shared__ int mutexes[8];
    __shared__ volatile int balances[8];
    int t = threadIdx.x;
    if (t < 8) mutexes[t] = balances[t] = 0;
    __syncthreads();
    for (int turn = 0; turn < t % 3; turn++) {
        int from = t % 4, to = 4 + turn;
        lock(&mutexes[from]), lock(&mutexes[to]);
        balances[from] -= t, balances[to] += t;
        unlock(&mutexes[to]), unlock(&mutexes[from]);
    }
    __syncthreads();
    if (t < 8) out[t] = balances[t];
}

int main() {
    for (int2 shape : {int2{1, 32}, int2{12, 70}}) {
        Array<int> state(3), count(1);
        spin_lock<<<shape.x, shape.y>>>(state.device, count.device);
        ticket_lock<<<shape.x, shape.y>>>(state.device + 1, state.device + 2, count.device);
        CHECK_EACH(count, 3 * shape.x * shape.y);
    }
    int expected[8] = {};
    for (int t = 0; t < 96; t++)
        for (int turn = 0; turn < t % 3; turn++) expected[t % 4] -= t, expected[4 + turn] += t;
    Array<int> balances(8);
    transfers<<<1, 96>>>(balances.device);
    CHECK_EACH(balances, expected[i]);
}
