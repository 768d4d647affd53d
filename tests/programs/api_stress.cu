// Eight threads launch, allocate, and make streams and events, in flat memory. Its argument is the
// number of cycles; there are ten launches in each.
// cases: 4000
// not on gpus: an emulated GPU would take hours
#include "api.h"
#include <thread>
#include <unistd.h>
#include <vector>

const int THREADS = 8, LAUNCHES = 10;

__global__ void count(int *total) { atomicAdd(total, 1); }

long resident_kilobytes() {
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(fscanf(file, "%*d %ld", &pages) == 1);
    fclose(file);
    return pages * (sysconf(_SC_PAGESIZE) >> 10);
}

void cycle(int number, int *total, cudaStream_t shared) {
    cudaStream_t stream = new_stream(number % 2);
    cudaEvent_t event = new_event(number % 3 ? cudaEventDisableTiming : 0);
    int *plain, *ordered;
    OK(cudaMalloc(&plain, 4 + scramble(number) % 5000));
    OK(cudaMallocAsync(&ordered, 4 + scramble(~number) % 5000, stream));
    store<<<1, 1, 0, stream>>>(ordered, number);
    OK(cudaMemcpyAsync(plain, ordered, 4, cudaMemcpyDeviceToDevice, stream));
    OK(cudaEventRecord(event, stream));
    OK(cudaStreamWaitEvent(shared, event));
    OK(cudaFreeAsync(ordered, number % 4 ? stream : shared));
    cudaStream_t streams[] = {stream, stream, shared, cudaStreamPerThread, 0};
    for (int i = 1; i < LAUNCHES; i++) count<<<1, 1, 0, streams[(i + number) % 5]>>>(total);
    OK(cudaEventSynchronize(event));
    CHECK_EQUAL(fetch(plain), number);
    OK(cudaEventDestroy(event));
    OK(cudaStreamDestroy(stream));
    OK(cudaFree(plain));
}

void run(int cycles) {
    Array<int> totals(THREADS);
    cudaStream_t shared = new_stream();
    std::vector<std::thread> threads;
    for (int t = 0; t < THREADS; t++)
        threads.emplace_back([&, t] {
            for (int n = t; n < cycles; n += THREADS) cycle(n, totals.device + t, shared);
            OK(cudaGetLastError());
        });
    for (auto &thread : threads) thread.join();
    CHECK_EACH(totals, cycles / THREADS * (LAUNCHES - 1));
    OK(cudaStreamDestroy(shared));
}

int main(int, char **words) {
    int cycles = atoi(words[1]);
    run(cycles / THREADS / 2 * THREADS);
    long before = resident_kilobytes();
    run(cycles);
    long growth = resident_kilobytes() - before;
    printf("%d launches, %d cycles, %ld KiB more\n", cycles * LAUNCHES, cycles, growth);
    CHECK(growth < 16 << 10);
}
