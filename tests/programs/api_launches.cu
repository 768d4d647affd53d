// Launch limits, function attributes, occupancy, and the other ways to launch.
// nvcc: -arch=sm_80
#include "api.h"

struct Large {
    char first;
    double middle[400];
    short last;
};

__global__ void __launch_bounds__(64) bounded() {}

__global__ void add_up(char small, Large large, double *sum) {
    *sum = small + large.first + large.middle[399] + large.last;
}

__global__ void use_shared(int *result, int last) {
    __shared__ int fixed[100];
    extern __shared__ int dynamic[];
    fixed[threadIdx.x] = threadIdx.x, dynamic[last - threadIdx.x] = 1000;
    __syncthreads();
    *result = fixed[last % 32] + dynamic[last];
}

#define BAD_LAUNCH(...) (__VA_ARGS__, CHECK(cudaGetLastError() == cudaErrorInvalidValue))

void shapes_past_the_limits_are_refused() {
    int *target = pinned();
    BAD_LAUNCH(store<<<0, 1>>>(target, 1));
    BAD_LAUNCH(store<<<1, 0>>>(target, 1));
    BAD_LAUNCH(store<<<1, 1025>>>(target, 1));
    BAD_LAUNCH(store<<<1, dim3(32, 32, 2)>>>(target, 1));
    BAD_LAUNCH(store<<<1, dim3(1, 1, 65)>>>(target, 1));
    BAD_LAUNCH(store<<<dim3(1, 65536), 1>>>(target, 1));
    BAD_LAUNCH(store<<<1, 1, 49153>>>(target, 1));
    BAD_LAUNCH(bounded<<<1, 65>>>());
    REFUSED(cudaLaunchKernel((void *)puts, 1, 1, nullptr, 0, 0), cudaErrorInvalidResourceHandle);
    FINISH();
    CHECK_EQUAL(*target, 0);
}

void the_last_error_stays_until_it_is_taken() {
    bounded<<<1, 65>>>();
    bounded<<<1, 64>>>();
    OK(cudaDeviceSynchronize());
    CHECK_EQUAL(cudaPeekAtLastError(), cudaErrorInvalidValue);
    CHECK_EQUAL(cudaGetLastError(), cudaErrorInvalidValue);
    OK(cudaGetLastError());
    CHECK(!strcmp(cudaGetErrorName(cudaErrorInvalidValue), "cudaErrorInvalidValue"));
    CHECK(!strcmp(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory"));
    CHECK(!strcmp(cudaGetErrorString(cudaSuccess), "no error"));
}

void parameters_are_copied_at_the_launch() {
    double *sum = pinned<double>();
    Large large = {2};
    large.middle[399] = 0.5, large.last = 300;
    add_up<<<1, 1>>>(0, large, sum);
    Gate gate(0);
    add_up<<<1, 1>>>(1, large, sum);
    large.last = 0;
    gate.open();
    FINISH();
    CHECK(*sum == 303.5);
}

int launch_and_give(int *target, int value) {
    append<<<1, 1>>>(target, 1);
    return value;
}

void an_argument_may_launch() {
    int *order = pinned();
    append<<<1, 1>>>(order, launch_and_give(order, 2));
    FINISH();
    CHECK_EQUAL(*order, 12);
}

void more_shared_memory_must_be_asked_for() {
    int *result = pinned(), size = 60 << 10;
    cudaFuncAttributes attributes;
    OK(cudaFuncGetAttributes(&attributes, use_shared));
    CHECK(attributes.sharedSizeBytes == 400 && attributes.maxDynamicSharedSizeBytes == 49152 - 400);
    CHECK(attributes.ptxVersion == 80 && attributes.numRegs > 0);
    BAD_LAUNCH(use_shared<<<1, 32, size>>>(result, size / 4 - 1));
    OK(cudaFuncSetAttribute(use_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, size));
    use_shared<<<1, 32, size>>>(result, size / 4 - 1);
    FINISH();
    CHECK_EQUAL(*result, 1031);
    REFUSED(cudaFuncSetAttribute(use_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20),
            cudaErrorInvalidValue);
    OK(cudaFuncGetAttributes(&attributes, bounded));
    CHECK_EQUAL(attributes.maxThreadsPerBlock, 64);
}

void occupancy_follows_the_devices_limits() {
    cudaDeviceProp device;
    OK(cudaGetDeviceProperties(&device, 0));
    int blocks, grid, block, size = 40 << 10;
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, store, 256, 0));
    CHECK_EQUAL(blocks, device.maxThreadsPerMultiProcessor / 256);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, store, 32, size));
    CHECK_EQUAL(blocks, device.sharedMemPerMultiprocessor / (size + device.reservedSharedMemPerBlock));
    OK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, store));
    CHECK_EQUAL(grid * block, device.maxThreadsPerMultiProcessor * device.multiProcessorCount);

    int *target = pinned(), value = 3;
    void *arguments[] = {&target, &value};
    OK(cudaLaunchCooperativeKernel((void *)store, grid, block, arguments));
    REFUSED(cudaLaunchCooperativeKernel((void *)store, grid + 1, block, arguments),
            cudaErrorCooperativeLaunchTooLarge);
    FINISH();
    CHECK_EQUAL(*target, 3);
}

void a_launch_takes_attributes() {
    int *order = pinned();
    cudaLaunchAttribute priority = {cudaLaunchAttributePriority};
    cudaLaunchConfig_t config = {1, 1, 0, new_stream()};
    OK(cudaLaunchKernelEx(&config, append, order, 1));
    OK(cudaLaunchKernelEx(&config, append, order, 2));
    config.attrs = &priority, config.numAttrs = 1;
    OK(cudaLaunchKernelEx(&config, append, order, 3));
    OK(cudaStreamSynchronize(config.stream));
    CHECK_EQUAL(*order, 123);
}

int main() {
    shapes_past_the_limits_are_refused();
    the_last_error_stays_until_it_is_taken();
    parameters_are_copied_at_the_launch();
    an_argument_may_launch();
    more_shared_memory_must_be_asked_for();
    occupancy_follows_the_devices_limits();
    a_launch_takes_attributes();
}
