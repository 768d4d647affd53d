// All threads of a launch read one %gridid, which no other launch has.
#include "check.h"
#include <set>

const int LAUNCHES = 6, THREADS = 96;

__global__ void identify(uint64_t *out) {
    asm("mov.u64 %0, %%gridid;" : "=l"(out[blockIdx.x * blockDim.x + threadIdx.x]));
}

int main() {
    uint64_t *ids;
    cudaStream_t streams[2];
    OK(cudaMallocManaged(&ids, LAUNCHES * THREADS * sizeof *ids));
    for (auto &stream : streams) OK(cudaStreamCreate(&stream));
    for (int i = 0; i < LAUNCHES; i++) identify<<<3, THREADS / 3, 0, streams[i % 2]>>>(ids + i * THREADS);
    OK(cudaDeviceSynchronize());
    for (int i = 0; i < LAUNCHES * THREADS; i++) CHECK_EQUAL(ids[i], ids[i - i % THREADS]);
    CHECK_EQUAL(std::set<uint64_t>(ids, ids + LAUNCHES * THREADS).size(), LAUNCHES);
    FINISH();
}
