// not native: an H100's barrier does not wait for what lanes of its own warp write as they leave
// Threads wait, at a barrier or in a loop, for what others of their warp write on their way out.
#include "check.h"

template <bool odd_leave> __global__ void at_barrier(int *out) {
    __shared__ int gifts[64];
    int t = threadIdx.x;
    gifts[t] = 0;
    __syncthreads();
    if (t % 2 == odd_leave) {
        gifts[t ^ 1] = 3 * t;
        return;
    }
    __syncthreads();
    out[t / 2] = gifts[t];
}

template <bool first_leaves> __global__ void in_loop(volatile int *flag, int *out) {
    int t = threadIdx.x;
    if (first_leaves ? t == 0 : t > 31) {
        *flag = 7;
        return;
    }
    while (!*flag) {}
    if (t - first_leaves < 32) out[t - first_leaves] = *flag + t;
}

int main() {
    Array<int> out(32), flags(2, [](int) { return 0; });
    at_barrier<true><<<1, 64>>>(out.device);
    CHECK_EACH(out, 6 * i + 3);
    at_barrier<false><<<1, 64>>>(out.device);
    CHECK_EACH(out, 6 * i);
    in_loop<true><<<1, 33>>>(flags.device, out.device);
    CHECK_EACH(out, 8 + i);
    in_loop<false><<<1, 33>>>(flags.device + 1, out.device);
    CHECK_EACH(out, 7 + i);
}
