// nvcc: -arch=sm_80
// Tiles of several warps, which meet in the shared memory that the device keeps for itself.
#include "check.h"
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

__global__ void tile_sums(const int *in, int *out) {
    __shared__ alignas(16) int staged[256];
    auto block = cg::this_thread_block();
    cg::memcpy_async(block, staged, in + 256 * blockIdx.x, sizeof staged);
    cg::wait(block);
    int own = staged[255 - threadIdx.x];
    auto half = cg::tiled_partition<128>(block);
    auto quarter = cg::tiled_partition<64>(half);
    out[global_index()] = cg::reduce(half, own, cg::plus<int>()) + quarter.shfl(own, 40);
}

int main() {
    Array<int> in(2048, [](int i) { return i; }), out(2048);
    tile_sums<<<8, 256>>>(in.device, out.device);
    CHECK_EACH(out, 128 * (i / 128 * 128 ^ 128) + 127 * 64 + (i / 64 * 64 + 40 ^ 255));
}
