// grid.sync() between the steps of a stencil, with as many blocks as the device allows.
#include "check.h"

#include <cooperative_groups.h>
#include <vector>

__global__ void diffuse(uint32_t *now, uint32_t *next, int n, int steps) {
    auto grid = cooperative_groups::this_grid();
    for (int step = 0; step < steps; step++) {
        for (int i = grid.thread_rank(); i < n; i += grid.size())
            next[i] = now[(i + 1) % n] * 3 + now[(i + n / 2) % n];
        grid.sync();
        uint32_t *done = now;
        now = next, next = done;
    }
}

int main() {
    int n = 20011, steps = 10, processors, each;
    std::vector<uint32_t> expected(n), next(n);
    for (int i = 0; i < n; i++) expected[i] = scramble(i);
    for (int step = 0; step < steps; step++, expected.swap(next))
        for (int i = 0; i < n; i++) next[i] = expected[(i + 1) % n] * 3 + expected[(i + n / 2) % n];

    OK(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, diffuse, 128, 0));
    for (int blocks : {1, processors, processors * each}) {
        Array<uint32_t> values(n, scramble), spare(n);
        void *arguments[] = {&values.device, &spare.device, &n, &steps};
        OK(cudaLaunchCooperativeKernel(diffuse, blocks, 128, arguments));
        CHECK_EACH(values, expected[i]);
    }
}
