// Shuffles of every mode, width and type, in whole warps and in parts of them.
#include "check.h"

template <class T> __global__ void modes(T *out, int amount, int width) {
    int t = threadIdx.x;
    T value = t * (T)1000003;
    out[t] = __shfl_sync(~0u, value, t * 7 + amount, width);
    out[t + 64] = __shfl_up_sync(~0u, value, amount, width);
    out[t + 128] = __shfl_down_sync(~0u, value, amount, width);
    out[t + 192] = __shfl_xor_sync(~0u, value, amount, width);
    out[t + 256] = __shfl_sync(~0u, value, amount, width);
}

int source_thread(int mode, int t, int amount, int width) {
    int first = t / width * width, place = t % width;
    switch (mode) {
    case 0: return first + (t * 7 + amount) % width;
    case 1: return place >= amount ? t - amount : t;
    case 2: return place + amount < width ? t + amount : t;
    case 3: return (t ^ amount) < first + width ? t ^ amount : t;
    default: return first + amount % width;
    }
}

template <class T> void check_modes() {
    Array<T> out(5 * 64);
    for (int width : {32, 8, 2})
        for (int amount : {0, 1, 5, 19}) {
            modes<<<1, 64>>>(out.device, amount, width);
            CHECK_EACH(out, source_thread(i / 64, i % 64, amount, width) * (T)1000003);
        }
}

__global__ void two_teams(int *out) {
    int t = threadIdx.x, value = t;
    if (t % 2)
        for (int offset = 2; offset < 32; offset *= 2)
            value += __shfl_xor_sync(0xaaaaaaaa, value, offset);
    else value = __shfl_sync(0x55555555, value, 6);
    out[t] = value;
}

// Four teams run one instruction, each under its own mask and for its own number of turns.
__global__ void teams_of_eight(int *out) {
    int t = threadIdx.x, team = t % 32 / 8, value = t;
    for (int turn = 0; turn <= team; turn++)
        value = __shfl_sync(0xffu << team * 8, value, t + 1, 8);
    out[t] = value;
}

__global__ void prefix_sums(int *out) {
    int lane = (threadIdx.y * blockDim.x + threadIdx.x) % 32, sum = lane;
    for (int offset = 1; offset < 32; offset *= 2) {
        int before = __shfl_up_sync(~0u, sum, offset);
        if (lane >= offset) sum += before;
    }
    out[threadIdx.y * blockDim.x + threadIdx.x] = sum;
}

int main() {
    check_modes<int>();
    check_modes<double>();
    Array<int> out(64);
    two_teams<<<1, 64>>>(out.device);
    CHECK_EACH(out, i % 2 ? 256 + i / 32 * 512 : i / 32 * 32 + 6);
    teams_of_eight<<<1, 64>>>(out.device);
    CHECK_EACH(out, i / 8 * 8 + (i + i % 32 / 8 + 1) % 8);
    prefix_sums<<<1, dim3(8, 8)>>>(out.device);
    CHECK_EACH(out, i % 32 * (i % 32 + 1) / 2);
}
