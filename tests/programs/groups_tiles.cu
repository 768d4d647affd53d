// Cooperative groups within a block: tiles, coalesced threads, reductions and scans.
#include "check.h"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

namespace cg = cooperative_groups;

template <int size> __global__ void tiles(int *sums, int *prefixes) {
    auto block = cg::this_thread_block();
    auto tile = cg::tiled_partition<size>(block);
    int t = block.thread_rank();
    sums[t] = cg::reduce(tile, t, cg::plus<int>());
    prefixes[t] = cg::exclusive_scan(tile, 2) + 1000 * tile.meta_group_rank();
}

__global__ void partitions(int *out) {
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    auto team = cg::labeled_partition(warp, warp.thread_rank() % 3);
    int last = team.shfl((int)warp.thread_rank(), team.size() - 1);
    int size = cg::reduce(team, 1, cg::plus<int>());
    out[threadIdx.x] = team.thread_rank() + 100 * last + 10000 * size;
}

__global__ void coalesced_tickets(int *counter, int *taken) {
    if (threadIdx.x % 4 == 2) return;
    auto group = cg::coalesced_threads();
    int first = 0;
    if (group.thread_rank() == 0) first = atomicAdd(counter, group.size());
    taken[group.shfl(first, 0) + group.thread_rank()]++;
}

template <int size> void check_tiles() {
    Array<int> sums(128), prefixes(128);
    tiles<size><<<1, dim3(16, 8)>>>(sums.device, prefixes.device);
    CHECK_EACH(sums, i / size * size * size + size * (size - 1) / 2);
    CHECK_EACH(prefixes, i % size * 2 + i / size * 1000);
}

int main() {
    check_tiles<4>();
    check_tiles<32>();
    Array<int> out(64), counter(1), taken(3 * 96);
    partitions<<<1, 64>>>(out.device);
    const int last[] = {30, 31, 29}, sizes[] = {11, 11, 10};
    CHECK_EACH(out, i % 32 / 3 + 100 * last[i % 32 % 3] + 10000 * sizes[i % 32 % 3]);
    coalesced_tickets<<<3, 128>>>(counter.device, taken.device);
    CHECK_EACH(taken, 1);
}
