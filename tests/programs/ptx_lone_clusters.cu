// nvcc: -arch=sm_90
// Instructions for clusters in a launch without any, bulk reductions, and rare special registers.
#include "check.h"
#include <cooperative_groups.h>

const int THREADS = 64;

__device__ uint32_t shared(const void *pointer) { return __cvta_generic_to_shared(pointer); }

__global__ void mirror(int *out) {
    __shared__ int numbers[THREADS];
    auto cluster = cooperative_groups::this_cluster();
    numbers[threadIdx.x] = threadIdx.x + blockIdx.x;
    cluster.sync();
    int *remote = cluster.map_shared_rank(numbers, cluster.num_blocks() - 1);
    out[global_index()] = remote[THREADS - 1 - threadIdx.x] + cluster.query_shared_rank(remote);
    cluster.barrier_wait(cluster.barrier_arrive());
}

// Each thread stores its number in its mirror image's word, and adds it to a total.
__global__ void report_to_barrier(int *out) {
    __shared__ int numbers[THREADS], total;
    __shared__ uint64_t barrier;
    int t = threadIdx.x;
    if (t == 0) {
        total = 0;
        asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.mbarrier_init.release.cluster;"
                     "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared(&barrier)),
                     "n"(8 * THREADS) : "memory");
    }
    cooperative_groups::this_cluster().sync();
    asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %2, [%3];"
                 "red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32"
                 " [%1], %2, [%3];"
                 "{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%3], 0;"
                 "@!done bra again; }" ::"r"(shared(numbers + THREADS - 1 - t)),
                 "r"(shared(&total)), "r"(t), "r"(shared(&barrier)) : "memory");
    out[t] = numbers[t] + total;
}

__global__ void bulk_reductions(int *least, float *sums, unsigned *halves) {
    __shared__ alignas(16) int integers[THREADS], floats[THREADS], pairs[THREADS];
    int t = threadIdx.x;
    integers[t] = t - (int)blockIdx.x * 10;
    floats[t] = __float_as_int(t * .5f);
    pairs[t] = 0x3c004000;  // 1 and 2
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
    if (t) return;
    asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.min.s32 [%0], [%3], %6;"
                 "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [%1], [%4], %6;"
                 "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.noftz.f16 [%2], [%5], %6;"
                 "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(least), "l"(sums),
                 "l"(halves), "r"(shared(integers)), "r"(shared(floats)), "r"(shared(pairs)),
                 "n"(sizeof integers) : "memory");
}

__global__ void registers(int *out) {
    __shared__ volatile char bytes[200];
    bytes[*out] = 0;
    asm("mov.u32 %0, %%total_smem_size;" : "=r"(out[0]));
    asm("mov.u32 %0, %%aggr_smem_size;" : "=r"(out[1]));
    asm("{ .reg .b64 x; mov.u64 x, %%current_graph_exec; cvt.u32.u64 %0, x; }" : "=r"(out[2]));
    asm("mov.v4.u32 {%0, %1, _, %2}, %%ntid;" : "=r"(out[3]), "=r"(out[4]), "=r"(out[5]));
}

int main() {
    Array<int> out(2 * THREADS), least(THREADS), reported(THREADS), read(6);
    mirror<<<2, THREADS>>>(out.device);
    CHECK_EACH(out, THREADS - 1 - i % THREADS + i / THREADS);

    Array<float> sums(THREADS);
    Array<unsigned> halves(THREADS);
    bulk_reductions<<<3, THREADS>>>(least.device, sums.device, halves.device);
    CHECK_EACH(least, std::min((int)i - 20, 0));
    CHECK_EACH(sums, 1.5f * i);
    CHECK_EACH(halves, 0x42004600);  // 3 and 6

    registers<<<1, dim3(2, 3), 100>>>(read.device);
    int expected[] = {384, 300 + 1024, 0, 2, 3, 0};
    CHECK_EACH(read, expected[i]);

    cudaLaunchAttribute one_block = {cudaLaunchAttributeClusterDimension};
    one_block.val.clusterDim = {1, 1, 1};
    cudaLaunchConfig_t launch = {1, THREADS, 0, nullptr, &one_block, 1};
    OK(cudaLaunchKernelEx(&launch, report_to_barrier, reported.device));
    CHECK_EACH(reported, THREADS - 1 - i + THREADS * (THREADS - 1) / 2);
}
