// libcu++'s atomics with memory orders, its semaphore and its barrier.
#include "check.h"

#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/semaphore>

#pragma nv_diag_suppress static_var_with_dynamic_init

__global__ void publish(int *flag, int *message, int *out) {
    cuda::atomic_ref<int, cuda::thread_scope_device> ready(*flag);
    if (global_index() == 100) {
        *message = 42;
        ready.store(1, cuda::memory_order_release);
    }
    while (!ready.load(cuda::memory_order_acquire)) {}
    out[global_index()] = *message;
}

__device__ cuda::binary_semaphore<cuda::thread_scope_device> semaphore(1);

__global__ void count_in_turn(int *count) {
    semaphore.acquire();
    ++*count;
    semaphore.release();
}

__global__ void rotate(int *out, int turns) {
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ int ring[96];
    int t = threadIdx.x, token = t;
    if (t == 0) init(&barrier, 96);
    __syncthreads();
    for (int turn = 0; turn < turns; turn++) {
        ring[t] = token;
        barrier.arrive_and_wait();
        token = ring[(t + 33) % 96];
        barrier.wait(barrier.arrive());
    }
    out[t] = token;
}

int main() {
    Array<int> state(2), received(128), count(1), tokens(96);
    publish<<<2, 64>>>(state.device, state.device + 1, received.device);
    CHECK_EACH(received, 42);
    count_in_turn<<<2, 40>>>(count.device);
    CHECK_EACH(count, 80);
    rotate<<<1, 96>>>(tokens.device, 5);
    CHECK_EACH(tokens, (i + 5 * 33) % 96);
}
