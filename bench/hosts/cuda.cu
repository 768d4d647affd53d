// The CUDA side of a benchmark. It is built with one kernel's source included, and KERNEL its name.
#include "plan.h"

void start() {}

void *allocate(size_t size) {
    void *device;
    REQUIRE(cudaMalloc(&device, size));
    return device;
}

void upload(void *device, const std::vector<char> &data) {
    REQUIRE(cudaMemcpy(device, data.data(), data.size(), cudaMemcpyHostToDevice));
    finish();
}

void download(void *device, std::vector<char> &data) {
    REQUIRE(cudaMemcpy(data.data(), device, data.size(), cudaMemcpyDeviceToHost));
}

void enqueue(Launch &launch) {
    void *arguments[16];
    for (size_t i = 0; i < launch.arguments.size(); i++) arguments[i] = &launch.arguments[i].value;
    dim3 grid(launch.grid[0], launch.grid[1], launch.grid[2]);
    dim3 block(launch.block[0], launch.block[1], launch.block[2]);
    REQUIRE(cudaLaunchKernel(KERNEL, grid, block, arguments));
}

void finish() { REQUIRE(cudaDeviceSynchronize()); }
