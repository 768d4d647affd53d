// The OpenCL side of a benchmark. It runs the one kernel of kernel.cl in the working directory.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "plan.h"

static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;

void start() {
    cl_platform_id platform;
    cl_device_id device;
    REQUIRE(clGetPlatformIDs(1, &platform, nullptr));
    REQUIRE(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr));
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context, device, 0, nullptr);

    std::vector<char> source = read_file("kernel.cl");
    const char *text = source.data();
    size_t length = source.size();
    cl_program program = clCreateProgramWithSource(context, 1, &text, &length, nullptr);
    REQUIRE(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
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

void enqueue(Launch &launch) {
    for (size_t i = 0; i < launch.arguments.size(); i++)
        REQUIRE(clSetKernelArg(kernel, i, launch.arguments[i].size, &launch.arguments[i].value));
    size_t local[] = {launch.block[0], launch.block[1]};
    size_t global[] = {launch.grid[0] * local[0], launch.grid[1] * local[1]};
    cl_uint dimensions = global[1] > 1 ? 2 : 1;
    REQUIRE(clEnqueueNDRangeKernel(queue, kernel, dimensions, nullptr, global, local, 0, nullptr,
                                   nullptr));
}

void finish() { REQUIRE(clFinish(queue)); }
