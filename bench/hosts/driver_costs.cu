// Prints what launches and copies cost, one figure a line, for comparing two ways of running it.
// nvcc: -O2 -lcuda
#include "check.h"

#include <algorithm>
#include <chrono>
#include <cuda.h>
#include <vector>

__global__ void fill(int *out, int value) { out[threadIdx.x] = value; }

// The median microseconds of one call, over bursts that each start on an idle device.
template <class Call> void report(const char *name, int bursts, int calls, Call call) {
    std::vector<double> times;
    while (times.size() < bursts) {
        FINISH();
        auto begin = std::chrono::steady_clock::now();
        for (int i = 0; i < calls; i++) call();
        std::chrono::duration<double, std::micro> spent = std::chrono::steady_clock::now() - begin;
        times.push_back(spent.count() / calls);
    }
    std::sort(times.begin(), times.end());
    printf("%s: %.4f\n", name, times[bursts / 2]);
}

int main() {
    const size_t size = 256 << 20;
    int *device, *other, *pinned, *pageable = (int *)memset(malloc(size), 1, size), value = 7;
    OK(cudaMalloc(&device, size));
    OK(cudaMalloc(&other, size));
    OK(cudaMallocHost(&pinned, size));
    CUfunction function;
    OK(cudaGetFuncBySymbol(&function, (void *)fill));
    void *arguments[] = {&device, &value};

    auto launch = [&] { cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, 0, arguments, 0); };
    report("cuLaunchKernel", 301, 200, launch);
    report("<<<>>>", 301, 200, [&] { fill<<<1, 32>>>(device, 7); });
    report("launch and wait", 31, 200, [&] { launch(), cudaDeviceSynchronize(); });

    auto copy = [](void *target, void *source, size_t bytes) {
        return [=] { OK(cudaMemcpy(target, source, bytes, cudaMemcpyDefault)); };
    };
    report("4 bytes to the host", 31, 100, copy(pageable, device, 4));
    report("256 MiB, pinned to device", 11, 1, copy(device, pinned, size));
    report("256 MiB, device to pinned", 11, 1, copy(pinned, device, size));
    report("256 MiB, pageable to device", 7, 1, copy(device, pageable, size));
    report("256 MiB, 10 times within the device", 11, 1, [&] {
        for (int i = 0; i < 10; i++) OK(cudaMemcpyAsync(other, device, size, cudaMemcpyDefault));
        FINISH();
    });
}
