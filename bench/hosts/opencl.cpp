// The OpenCL side of a benchmark. It runs the one kernel of kernel.cl in the working directory.
#include "opencl.h"

void start() {
    open_device();
    std::vector<char> source = read_file("kernel.cl");
    const char *text = source.data();
    size_t length = source.size();
    build(clCreateProgramWithSource(context, 1, &text, &length, nullptr), "");
}

void enqueue(Launch &launch) {
    for (size_t i = 0; i < launch.arguments.size(); i++)
        REQUIRE(clSetKernelArg(kernel, i, launch.arguments[i].size, &launch.arguments[i].value));
    enqueue_groups(launch.grid, launch.block[0], launch.block[1], launch.block[2]);
}
