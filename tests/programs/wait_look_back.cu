// Blocks that wait for earlier blocks, and a barrier across the grid made from a counter.
#include "check.h"

// A block's word is 0 until it holds twice the running total, plus one.
__global__ void chained_sums(volatile uint32_t *words, uint32_t *out) {
    __shared__ uint32_t sum, before;
    if (threadIdx.x == 0) sum = before = 0;
    __syncthreads();
    atomicAdd(&sum, scramble(global_index()) % 10);
    __syncthreads();
    if (threadIdx.x == 0) {
        uint32_t word = 1;
        if (blockIdx.x)
            while ((word = words[blockIdx.x - 1]) == 0) {}
        before = word / 2;
        words[blockIdx.x] = word + 2 * sum;
    }
    __syncthreads();
    out[global_index()] = before;
}

// Each lane watches a different earlier block, and the warp votes on whether to look again.
__global__ void window_sums(volatile int *published, int *out) {
    if (threadIdx.x == 0) published[blockIdx.x] = blockIdx.x + 1;
    int watched = (int)blockIdx.x - 1 - (int)threadIdx.x, value;
    do value = watched < 0 ? -1 : published[watched];
    while (__any_sync(~0u, value == 0));
    atomicAdd(&out[blockIdx.x], max(value, 0));
}

__global__ void rotate_between_blocks(volatile int *values, int *arrivals, int turns) {
    int goal = 0;
    auto meet = [&] {
        goal += gridDim.x;
        __threadfence();
        __syncthreads();
        if (threadIdx.x == 0)
            for (atomicAdd(arrivals, 1); *(volatile int *)arrivals < goal;) {}
        __syncthreads();
    };
    for (int turn = 0; turn < turns; turn++) {
        int next = values[(global_index() + blockDim.x) % (gridDim.x * blockDim.x)];
        meet();
        values[global_index()] = next;
        meet();
    }
}

int main() {
    const int blocks = 3000;
    Array<uint32_t> words(blocks), out(blocks * 64);
    chained_sums<<<blocks, 64>>>(words.device, out.device);
    out.download();
    for (uint32_t i = 0, total = 0; i < out.size; total += scramble(i++) % 10)
        if (i % 64 == 0) CHECK_EQUAL(out[i + 63], total);

    Array<int> published(blocks), sums(blocks);
    window_sums<<<blocks, 32>>>(published.device, sums.device);
    CHECK_EACH(sums, i < 32 ? i * (i + 1) / 2 : 32 * i - 31 * 16);

    // As many blocks as the device says that it runs at once.
    int processors, each;
    OK(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, rotate_between_blocks, 256, 0));
    Array<int> values(processors * each * 256, [](int i) { return i; }), arrivals(1);
    rotate_between_blocks<<<processors * each, 256>>>(values.device, arrivals.device, 5);
    CHECK_EACH(values, (i + 5 * 256) % values.size);
}
