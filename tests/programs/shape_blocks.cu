// Threads fill warps in x, then y, then z, whatever the block's shape.
#include "same_as_host.h"

__global__ void identify(uint32_t *positions, uint32_t *lanes, uint32_t *transposed) {
    uint32_t t = thread_in_block(), lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    uint32_t position = threadIdx.x | threadIdx.y << 10 | threadIdx.z << 20;
    positions[t] = position;
    lanes[t] = lane | __popc(__ballot_sync(~0u, true)) << 8;
    transposed[(threadIdx.x * blockDim.y + threadIdx.y) * blockDim.z + threadIdx.z] = t;
}

int main() {
    for (dim3 block : {dim3(1), dim3(31), dim3(33), dim3(1024), dim3(16, 16), dim3(8, 3),
                       dim3(7, 9), dim3(48, 3), dim3(64, 2, 2), dim3(1, 70), dim3(1, 1, 64),
                       dim3(4, 4, 4), dim3(3, 5, 7), dim3(16, 3, 2), dim3(2, 32, 16)}) {
        size_t size = block.x * block.y * block.z;
        Array<uint32_t> positions(size), lanes(size), transposed(size);
        identify<<<1, block>>>(positions.device, lanes.device, transposed.device);
        CHECK_EACH(positions,
                   i % block.x | i / block.x % block.y << 10 | i / (block.x * block.y) << 20);
        CHECK_EACH(lanes, i % 32 | (i < size / 32 * 32 ? 32 : size % 32) << 8);
        CHECK_EACH(transposed, (i % block.z * block.y + i / block.z % block.y) * block.x +
                                   i / (block.z * block.y));
    }
}
