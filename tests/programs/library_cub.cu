// nvcc: -arch=sm_80
// CUB's device-wide scan, which looks back at earlier blocks, and its block-wide sort.
#include "check.h"

#include <algorithm>
#include <cub/block/block_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

__global__ void sort_tiles(uint32_t *keys) {
    using Sort = cub::BlockRadixSort<uint32_t, 128, 4>;
    __shared__ Sort::TempStorage storage;
    uint32_t mine[4];
    for (int k = 0; k < 4; k++) mine[k] = keys[global_index() * 4 + k];
    Sort(storage).Sort(mine);
    for (int k = 0; k < 4; k++) keys[global_index() * 4 + k] = mine[k];
}

int main() {
    for (int n : {5, 1000003}) {
        Array<uint32_t> in(n, scramble), out(n);
        size_t bytes;
        OK(cub::DeviceScan::InclusiveSum(nullptr, bytes, in.device, out.device, n));
        Array<char> scratch(bytes);
        OK(cub::DeviceScan::InclusiveSum(scratch.device, bytes, in.device, out.device, n));
        uint32_t total = 0;
        CHECK_EACH(out, total += in[i]);
    }

    Array<uint32_t> keys(3 * 512, scramble), sorted(3 * 512, scramble);
    for (int tile = 0; tile < 3; tile++)
        std::sort(sorted.host + tile * 512, sorted.host + (tile + 1) * 512);
    sort_tiles<<<3, 128>>>(keys.device);
    CHECK_EACH(keys, sorted[i]);
}
