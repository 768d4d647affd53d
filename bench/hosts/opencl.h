// What the two OpenCL sides of a benchmark share: the device, its memory and the launch itself.
#pragma once

#define CL_TARGET_OPENCL_VERSION 210
#include <CL/cl.h>

#include "plan.h"

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;

void open_device() {
    cl_platform_id platform;
    REQUIRE(clGetPlatformIDs(1, &platform, nullptr));
    REQUIRE(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr));
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
}

void build(cl_program program, const char *options) {
    REQUIRE(clBuildProgram(program, 1, &device, options, nullptr, nullptr));
    REQUIRE(clCreateKernelsInProgram(program, 1, &kernel, nullptr));
}

void *allocate(size_t size) {
    return clCreateBuffer(context, CL_MEM_READ_WRITE, size, nullptr, nullptr);
}

void upload(void *device, const std::vector<char> &data) {
    REQUIRE(clEnqueueWriteBuffer(queue, (cl_mem)device, CL_TRUE, 0, data.size(), data.data(), 0,
                                 nullptr, nullptr));
    finish();
}

void download(void *device, std::vector<char> &data) {
    REQUIRE(clEnqueueReadBuffer(queue, (cl_mem)device, CL_TRUE, 0, data.size(), data.data(), 0,
                                nullptr, nullptr));
}

void enqueue_groups(const unsigned grid[3], size_t width, size_t height, size_t depth) {
    size_t local[] = {width, height, depth};
    size_t global[] = {grid[0] * width, grid[1] * height, grid[2] * depth};
    cl_uint dimensions = global[2] > 1 ? 3 : global[1] > 1 ? 2 : 1;
    REQUIRE(clEnqueueNDRangeKernel(queue, kernel, dimensions, nullptr, global, local, 0, nullptr,
                                   nullptr));
}

void finish() { REQUIRE(clFinish(queue)); }
