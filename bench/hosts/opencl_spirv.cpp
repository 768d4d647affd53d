// Runs a translated kernel, kernel.spv, through OpenCL, as runtime/backends/gpu/abi.py lays down.
// bench/intel_kernels.py defines the macros, and writes the kernel's own facts into kernel.txt.
#include "opencl.h"

#include <cstring>
#include <map>

static size_t argument_bytes, shared_bytes;
static bool in_one_row;

void start() {
    open_device();
    std::ifstream facts("kernel.txt");
    std::string options;
    getline(facts >> argument_bytes >> shared_bytes >> in_one_row, options);
    std::vector<char> module = read_file("kernel.spv");
    build(clCreateProgramWithIL(context, module.data(), module.size(), nullptr), options.c_str());
}

// The kernel takes addresses. On a CPU, a buffer is where it is mapped.
static void *address_of(cl_mem buffer) {
    static std::map<cl_mem, void *> known;
    void *&address = known[buffer];
    if (!address) {
        address = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, 1, 0, nullptr, nullptr,
                                     nullptr);
        REQUIRE(clEnqueueUnmapMemObject(queue, buffer, address, 0, nullptr, nullptr));
    }
    return address;
}

void enqueue(Launch &launch) {
    std::vector<char> bytes(argument_bytes);
    auto &block = launch.block, &grid = launch.grid;
    memcpy(&bytes[BLOCK_SIZE_OFFSET], block, sizeof block);
    memcpy(&bytes[GRID_SIZE_OFFSET], grid, sizeof grid);
    size_t end = PREAMBLE_BYTES;
    for (auto [value, size] : launch.arguments) {
        if (size == sizeof(void *)) value = (size_t)address_of((cl_mem)value);
        end = (end + size - 1) / size * size + size;
        memcpy(&bytes[end - size], &value, size);
    }
    REQUIRE(clSetKernelArg(kernel, 0, bytes.size(), bytes.data()));
    REQUIRE(clSetKernelArg(kernel, 1, shared_bytes, nullptr));
    if (in_one_row) enqueue_groups(grid, block[0] * block[1] * block[2], 1, 1);
    else enqueue_groups(grid, block[0], block[1], block[2]);
}
