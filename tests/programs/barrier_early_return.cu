// Threads that have returned no longer count at a barrier.
#include "check.h"

__global__ void reverse_survivors(int *out, int survivors) {
    __shared__ int values[200];
    int t = threadIdx.x;
    if (t >= survivors) return;
    values[t] = t * 3;
    __syncthreads();
    out[t] = values[survivors - 1 - t];
}

// Half of the remaining threads leave before each barrier.
__global__ void halving_sum(int *out) {
    __shared__ int values[256];
    int t = threadIdx.x;
    values[t] = t + blockIdx.x;
    __syncthreads();
    for (int step = blockDim.x / 2; step > 0; step /= 2) {
        if (t >= step) return;
        values[t] += values[t + step];
        __syncthreads();
    }
    out[blockIdx.x] = values[0];
}

__global__ void only_late_odd_threads(int *out) {
    __shared__ int values[128];
    int t = threadIdx.x;
    if (t < 40 || t % 2 == 0) return;
    values[t] = t;
    __syncthreads();
    out[t] = values[168 - t];
}

int main() {
    for (int survivors : {1, 31, 32, 33, 150, 200}) {
        Array<int> out(200);
        reverse_survivors<<<1, 200>>>(out.device, survivors);
        CHECK_EACH(out, (int)i < survivors ? (survivors - 1 - i) * 3 : 0);
    }
    Array<int> sums(9), odd(128);
    halving_sum<<<9, 256>>>(sums.device);
    CHECK_EACH(sums, 255 * 128 + 256 * i);
    only_late_odd_threads<<<1, 128>>>(odd.device);
    CHECK_EACH(odd, i < 40 || i % 2 == 0 ? 0 : 168 - i);
}
