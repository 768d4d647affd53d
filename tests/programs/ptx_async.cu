// nvcc: -arch=sm_90
// Asynchronous copies, barrier objects, and the other sm_90 instructions that need no cluster.
#include "check.h"

__device__ uint32_t shared(const void *pointer) { return __cvta_generic_to_shared(pointer); }

__device__ void wait_for_parity(uint64_t *barrier, int parity) {
    asm volatile("{ .reg .pred done;\n"
                 "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
                 "@!done bra again; }" ::"r"(shared(barrier)), "r"(parity) : "memory");
}

// Thread t copies t % 17 of its 16 bytes, and then the first 4 again unless t is odd.
__global__ void partial_copies(const uint4 *in, uint4 *out, uint32_t *words) {
    __shared__ uint4 staged[64];
    __shared__ uint32_t first[64];
    int t = threadIdx.x;
    staged[t] = {~0u, ~0u, ~0u, ~0u};
    first[t] = ~0u;
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(shared(staged + t)),
                 "l"(in + t), "r"(t % 17) : "memory");
    asm volatile("{ .reg .pred skip; setp.ne.s32 skip, %2, 0;\n"
                 "cp.async.ca.shared.global [%0], [%1], 4, skip; }" ::"r"(shared(first + t)),
                 "l"(in + t), "r"(t % 2) : "memory");
    asm volatile("cp.async.commit_group; cp.async.wait_group 0;" ::: "memory");
    out[t] = staged[t];
    words[t] = first[t];
}

// The last warp feeds the others one tile at a time, and they add up its mirror image.
const int CONSUMERS = 64, TILES = 5;

__global__ void pipeline(const int *in, int *out) {
    __shared__ alignas(16) int tile[CONSUMERS];
    __shared__ uint64_t full, empty;
    int t = threadIdx.x, sum = 0, leader = 0;
    if (t == 0) {
        asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(shared(&full)));
        asm volatile("mbarrier.init.b64 [%0], %1;" ::"l"(&empty), "n"(CONSUMERS));
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    }
    __syncthreads();
    if (t >= CONSUMERS)
        asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.s32 %0, 1, 0, p; }"
                     : "=r"(leader));
    for (int i = 0; i < TILES; i++)
        if (leader) {
            asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%2], %3;\n"
                         "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                         " [%0], [%1], %3, [%2];" ::"r"(shared(tile)), "l"(in + i * CONSUMERS),
                         "r"(shared(&full)), "n"(sizeof tile) : "memory");
            wait_for_parity(&empty, i % 2);
        } else if (t < CONSUMERS) {
            wait_for_parity(&full, i % 2);
            sum += tile[CONSUMERS - 1 - t];
            asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared(&empty)) : "memory");
        }
    __syncthreads();
    if (t < CONSUMERS) tile[t] = sum;
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
    if (leader)
        asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;\n"
                     "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(out),
                     "r"(shared(tile)), "n"(sizeof tile) : "memory");
}

// Thread t takes part in t % 4 + 1 phases and then drops out. Each phase counts its threads.
__global__ void dropping_out(int *seen) {
    __shared__ uint64_t barrier;
    __shared__ int counts[4];
    int t = threadIdx.x;
    if (t < 4) counts[t] = 0;
    if (t == 0) asm volatile("mbarrier.init.shared.b64 [%0], 96;" ::"r"(shared(&barrier)));
    __syncthreads();
    for (int phase = 0;; phase++) {
        atomicAdd(&counts[phase], 1);
        if (phase == t % 4) break;
        asm volatile("{ .reg .b64 state; .reg .pred done; mbarrier.arrive.shared.b64 state, [%0];\n"
                     "again: mbarrier.test_wait.shared.b64 done, [%0], state; @!done bra again; }" ::
                         "r"(shared(&barrier)) : "memory");
        seen[t] += ((volatile int *)counts)[phase];
    }
    asm volatile("mbarrier.arrive_drop.shared.b64 _, [%0];" ::"r"(shared(&barrier)) : "memory");
}

__global__ void store_matrices(uint16_t *out) {
    __shared__ alignas(16) uint16_t rows[32][8];
    uint32_t lane = threadIdx.x, pair = 2 * lane | (2 * lane + 1) << 16;
    asm volatile("stmatrix.sync.aligned.m8n8.x2.shared.b16 [%0], {%2, %2};\n"
                 "stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%1], {%2, %2};" ::"r"(
                     shared(rows[lane % 16])), "r"(shared(rows[16 + lane % 16])), "r"(pair)
                 : "memory");
    __syncwarp();
    for (int column = 0; column < 8; column++) out[8 * lane + column] = rows[lane][column];
}

int main() {
    Array<uint8_t> bytes(1024, [](int i) { return i % 251 + 1; }), copied(1024), words(256);
    partial_copies<<<1, 64>>>((uint4 *)bytes.device, (uint4 *)copied.device,
                              (uint32_t *)words.device);
    CHECK_EACH(copied, i % 16 < i / 16 % 17 ? bytes[i] : 0);
    CHECK_EACH(words, i / 4 % 2 ? 0 : bytes[i / 4 * 16 + i % 4]);

    Array<int> in(TILES * CONSUMERS, [](int i) { return i; }), sums(CONSUMERS);
    pipeline<<<1, CONSUMERS + 32>>>(in.device, sums.device);
    CHECK_EACH(sums, TILES * (CONSUMERS - 1 - i) + CONSUMERS * TILES * (TILES - 1) / 2);

    Array<int> seen(96);
    const int SEEN[] = {0, 96, 96 + 72, 96 + 72 + 48};
    dropping_out<<<1, 96>>>(seen.device);
    CHECK_EACH(seen, SEEN[i % 4]);

    Array<uint16_t> stored(256);
    store_matrices<<<1, 32>>>(stored.device);
    CHECK_EACH(stored, i < 128 ? i % 64 : i % 8 * 8 + i / 8 % 8);
}
