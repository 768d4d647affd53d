// Each rank sums the squares of its share of the numbers below a million, on its own device.
//
//     nvcc -ccbin mpicxx examples/mpi_sum.cu -o mpi_sum
//     mpirun -n 4 zluda-run ./mpi_sum
#include <mpi.h>

#include <cstdio>

constexpr unsigned long long COUNT = 1000000;

__global__ void add_squares(unsigned long long *sum, int rank, int ranks) {
    unsigned long long own = 0, threads = gridDim.x * blockDim.x;
    unsigned long long first = rank * threads + blockIdx.x * blockDim.x + threadIdx.x;
    for (auto n = first; n < COUNT; n += ranks * threads) own += n * n;
    atomicAdd(sum, own);
}

int main(int count, char **words) {
    int rank, ranks, cores;
    unsigned long long *sum, total;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    if (cudaMallocManaged(&sum, sizeof *sum) != cudaSuccess) MPI_Abort(MPI_COMM_WORLD, 1);
    *sum = 0;
    cudaDeviceGetAttribute(&cores, cudaDevAttrMultiProcessorCount, 0);
    add_squares<<<4 * cores, 256>>>(sum, rank, ranks);
    cudaDeviceSynchronize();
    printf("rank %d has %d of the multiprocessors\n", rank, cores);

    MPI_Allreduce(sum, &total, 1, MPI_UNSIGNED_LONG_LONG, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) printf("the sum is %llu\n", total);
    MPI_Finalize();
    return total != (COUNT - 1) * COUNT * (2 * COUNT - 1) / 6;
}
