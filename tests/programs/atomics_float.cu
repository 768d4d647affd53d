// Floating-point atomics. The terms are small whole numbers, so their order does not matter.
#include "check.h"

#include <cuda_fp16.h>

const int bins = 13, n = 64 * 200;

template <class T> __global__ void accumulate(T *global, T *through_shared) {
    __shared__ T shared[bins];
    if (threadIdx.x < bins) shared[threadIdx.x] = 0;
    __syncthreads();
    int i = global_index();
    atomicAdd(&global[scramble(i) % bins], (T)(i % 3));
    atomicAdd_block(&shared[scramble(i) % bins], (T)(i % 3));
    __syncthreads();
    if (threadIdx.x < bins) atomicAdd_system(&through_shared[threadIdx.x], shared[threadIdx.x]);
}

__global__ void accumulate_halves(__half *singles, __half2 *pair) {
    int i = global_index();
    atomicAdd(&singles[scramble(i) % bins], __int2half_rn(i % 3));
    if (i < 500) atomicAdd(pair, __floats2half2_rn(1, -2));
}

__global__ void take_numbers(float *counter, int *taken) { taken[(int)atomicAdd(counter, 1.0f)]++; }

int main() {
    int expected[bins] = {};
    for (int i = 0; i < n; i++) expected[scramble(i) % bins] += i % 3;

    Array<float> floats(2 * bins), counter(1);
    accumulate<<<64, 200>>>(floats.device, floats.device + bins);
    CHECK_EACH(floats, expected[i % bins]);
    Array<double> doubles(2 * bins);
    accumulate<<<64, 200>>>(doubles.device, doubles.device + bins);
    CHECK_EACH(doubles, expected[i % bins]);

    Array<__half> singles(bins);
    Array<__half2> pair(1);
    accumulate_halves<<<64, 200>>>(singles.device, pair.device);
    singles.download(), pair.download();
    for (int i = 0; i < bins; i++) CHECK_EQUAL((float)singles[i], expected[i]);
    CHECK((float)pair[0].x == 500 && (float)pair[0].y == -1000);

    Array<int> taken(n);
    take_numbers<<<64, 200>>>(counter.device, taken.device);
    CHECK_EACH(taken, 1);
}
