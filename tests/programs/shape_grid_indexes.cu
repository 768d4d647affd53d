// Kernels that know only their place in the whole grid run each thread once, whatever the blocks.
#include "check.h"

// `by_columns` makes y the index that steps through memory.
template <bool by_columns> __global__ void visit(int *cells, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x >= width || y >= height) return;
    int within = by_columns ? x * height + y : y * width + x;
    cells[z * width * height + within] += 1 + x + 100 * y + 10000 * (gridDim.x + 7 * blockDim.y);
}

// The block's width is a constant here, and the thread's own index counts too.
template <int row> __global__ void visit_rows(int *cells, int width) {
    int x = blockIdx.x * row + threadIdx.x, y = threadIdx.z * blockDim.y + threadIdx.y;
    if (x < width) cells[y * width + x] += 1 + x + 1000 * threadIdx.x;
}

template <int row> void check_rows(int height, int depth) {
    const int width = 75;
    Array<int> cells(width * height * depth);
    visit_rows<row><<<(width + row - 1) / row, dim3(row, height, depth)>>>(cells.device, width);
    CHECK_EACH(cells, 1 + i % width + 1000 * (i % width % row));
}

// Sums that wrap in the middle of a warp.
__global__ void compare(int *out, int start, int limit) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, sum = i + start;
    out[i] = ((int)sum < limit) + 2 * ((int)sum <= limit) + 4 * (sum < limit) + 8 * (sum > limit) +
             16 * (sum == limit) + 32 * (((int)sum | limit) < 0);
}

int main() {
    const int width = 70, height = 67;
    for (dim3 block : {dim3(16, 16), dim3(4, 4, 2), dim3(10, 7), dim3(100), dim3(1, 3)}) {
        dim3 grid((width + block.x - 1) / block.x, (height + block.y - 1) / block.y);
        int constant = 1 + 10000 * (grid.x + 7 * block.y);
        Array<int> rows(width * height * block.z), columns(rows.size);
        visit<false><<<grid, block>>>(rows.device, width, height);
        visit<true><<<grid, block>>>(columns.device, width, height);
        CHECK_EACH(rows, constant + i % width + 100 * (i / width % height));
        CHECK_EACH(columns, constant + i / height % width + 100 * (i % height));
    }
    check_rows<1>(2, 1), check_rows<8>(3, 2), check_rows<16>(4, 1), check_rows<32>(2, 1);

    Array<int> answers(64);
    for (unsigned start : {0x7fffffe5u, 0xffffffe5u, 0x80000000u})
        for (unsigned limit : {start, start + 9, start + 40, start - 1, 0x7fffffffu, 0x80000000u}) {
            compare<<<1, 64>>>(answers.device, start, limit);
            auto expected = [&](unsigned sum) {
                return ((int)sum < (int)limit) + 2 * ((int)sum <= (int)limit) + 4 * (sum < limit) +
                       8 * (sum > limit) + 16 * (sum == limit) + 32 * ((int)(sum | limit) < 0);
            };
            CHECK_EACH(answers, expected(start + i));
        }
}
