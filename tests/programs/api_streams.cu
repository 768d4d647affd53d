// Streams run side by side, in CUDA's order; events and host functions take their places in it.
#include "api.h"
#include <thread>
#include <unistd.h>
#include <vector>

void legacy_stream_and_blocking_streams_wait_for_each_other() {
    int *order = pinned();
    cudaStream_t first = new_stream(), second = new_stream();
    Gate gate(first);
    append<<<1, 1, 0, first>>>(order, 1);
    append<<<1, 1>>>(order, 2);
    append<<<1, 1, 0, second>>>(order, 3);
    append<<<1, 1, 0, cudaStreamLegacy>>>(order, 4);
    append<<<1, 1, 0, cudaStreamPerThread>>>(order, 5);
    usleep(20000);
    CHECK_EQUAL(*order, 0);
    CHECK_EQUAL(cudaStreamQuery(second), cudaErrorNotReady);
    CHECK_EQUAL(cudaStreamQuery(0), cudaErrorNotReady);
    OK(cudaGetLastError());
    gate.open();
    OK(cudaStreamSynchronize(cudaStreamPerThread));
    CHECK_EQUAL(*order, 12345);
}

void non_blocking_stream_passes_the_legacy_stream() {
    int *order = pinned();
    cudaStream_t stream = new_stream(cudaStreamNonBlocking);
    Gate gate(0);
    append<<<1, 1>>>(order, 2);
    append<<<1, 1, 0, stream>>>(order, 1);
    OK(cudaStreamSynchronize(stream));
    CHECK_EQUAL(*order, 1);
    gate.open();
    FINISH();
    CHECK_EQUAL(*order, 12);
    unsigned flags;
    OK(cudaStreamGetFlags(stream, &flags));
    CHECK_EQUAL(flags, cudaStreamNonBlocking);
}

// More kernels wait than a small machine has cores, and the host only watches.
void waiting_kernels_do_not_starve_another_stream() {
    int *flag = pinned(), *done = pinned();
    cudaStream_t streams[6];
    for (auto &stream : streams) stream = new_stream();
    for (int i = 0; i < 5; i++) spin_until<<<1, 1, 0, streams[i]>>>(flag);
    store<<<1, 1, 0, streams[5]>>>(flag, 1);
    store<<<1, 1>>>(done, 1);
    while (!*(volatile int *)done) usleep(100);
    FINISH();
}

void a_wait_is_for_the_record_before_it() {
    int *order = pinned();
    cudaStream_t leader = new_stream(), follower = new_stream(), idle = new_stream();
    cudaEvent_t event = new_event(cudaEventDisableTiming);
    OK(cudaEventQuery(event));
    OK(cudaStreamWaitEvent(follower, event));
    Gate gate(leader);
    append<<<1, 1, 0, leader>>>(order, 1);
    OK(cudaEventRecord(event, leader));
    CHECK_EQUAL(cudaEventQuery(event), cudaErrorNotReady);
    OK(cudaStreamWaitEvent(follower, event));
    append<<<1, 1, 0, follower>>>(order, 2);
    OK(cudaEventRecord(event, idle));
    OK(cudaEventSynchronize(event));
    OK(cudaEventDestroy(event));
    OK(cudaStreamDestroy(leader));
    CHECK_EQUAL(*order, 0);
    gate.open();
    OK(cudaStreamSynchronize(follower));
    CHECK_EQUAL(*order, 12);
}

void events_measure_the_time_between_them() {
    cudaEvent_t start = new_event(), end = new_event(), untimed = new_event(cudaEventDisableTiming);
    float milliseconds;
    REFUSED(cudaEventElapsedTime(&milliseconds, start, end), cudaErrorInvalidResourceHandle);
    OK(cudaEventRecord(start));
    OK(cudaEventSynchronize(start));
    Gate gate(0);
    OK(cudaEventRecord(end));
    OK(cudaEventRecord(untimed));
    CHECK_EQUAL(cudaEventElapsedTime(&milliseconds, start, end), cudaErrorNotReady);
    usleep(30000);
    gate.open();
    OK(cudaEventSynchronize(untimed));
    OK(cudaEventElapsedTime(&milliseconds, start, end));
    CHECK(milliseconds >= 29);
    REFUSED(cudaEventElapsedTime(&milliseconds, start, untimed), cudaErrorInvalidResourceHandle);
}

void host_functions_run_in_order() {
    static cudaStream_t stream = new_stream();
    int *order = pinned();
    append<<<1, 1, 0, stream>>>(order, 1);
    auto slow = [](void *number) { usleep(10000), *(int *)number = *(int *)number * 10 + 2; };
    OK(cudaLaunchHostFunc(stream, slow, order));
    append<<<1, 1, 0, stream>>>(order, 3);
    auto told = [](cudaStream_t given, cudaError_t status, void *number) {
        if (given == stream && status == cudaSuccess) *(int *)number = *(int *)number * 10 + 4;
    };
    OK(cudaStreamAddCallback(stream, told, order, 0));
    OK(cudaStreamSynchronize(stream));
    CHECK_EQUAL(*order, 1234);
}

void pageable_memory_is_the_hosts_again_at_once() {
    Array<int> target(1);
    cudaStream_t stream = new_stream();
    Gate gate(stream);
    int value = 7;
    OK(cudaMemcpyAsync(target.device, &value, sizeof value, cudaMemcpyHostToDevice, stream));
    *(volatile int *)&value = 8;
    gate.open();
    OK(cudaMemcpyAsync(&value, target.device, sizeof value, cudaMemcpyDeviceToHost, stream));
    CHECK_EQUAL(value, 7);
}

void each_thread_has_a_default_stream_of_its_own() {
    int *order = pinned();
    Gate gate(cudaStreamPerThread);
    append<<<1, 1, 0, cudaStreamPerThread>>>(order, 2);
    std::thread([&] {
        append<<<1, 1, 0, cudaStreamPerThread>>>(order, 1);
        OK(cudaStreamSynchronize(cudaStreamPerThread));
    }).join();
    gate.open();
    FINISH();
    CHECK_EQUAL(*order, 12);
}

__global__ void count(int *total) { atomicAdd(total, 1); }

// Far more launches than a queue holds, from threads that share some streams and not others.
void many_threads_lose_no_launch() {
    Array<int> totals(4);
    cudaStream_t shared = new_stream();
    std::vector<std::thread> threads;
    for (int t = 0; t < 4; t++)
        threads.emplace_back([&, t] {
            cudaStream_t streams[] = {new_stream(), shared, 0, cudaStreamPerThread};
            for (int i = 0; i < 12000; i++) {
                count<<<3, 2, 0, streams[i < 9000 ? 0 : i % 4]>>>(totals.device + t);
                if (i > 9000 && i % 97 == 0) OK(cudaStreamSynchronize(streams[i % 4]));
            }
            OK(cudaStreamDestroy(streams[0]));
        });
    for (auto &thread : threads) thread.join();
    CHECK_EACH(totals, 12000 * 6);
}

void priorities_are_clamped() {
    int least, greatest, priority;
    OK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    cudaStream_t stream;
    OK(cudaStreamCreateWithPriority(&stream, 0, -100));
    OK(cudaStreamGetPriority(stream, &priority));
    CHECK(least == 0 && greatest < 0 && priority == greatest);
    REFUSED(cudaStreamCreateWithFlags(&stream, 8), cudaErrorInvalidValue);
    REFUSED(cudaStreamDestroy(0), cudaErrorInvalidResourceHandle);
}

int main() {
    legacy_stream_and_blocking_streams_wait_for_each_other();
    non_blocking_stream_passes_the_legacy_stream();
    waiting_kernels_do_not_starve_another_stream();
    a_wait_is_for_the_record_before_it();
    events_measure_the_time_between_them();
    host_functions_run_in_order();
    pageable_memory_is_the_hosts_again_at_once();
    each_thread_has_a_default_stream_of_its_own();
    many_threads_lose_no_launch();
    priorities_are_clamped();
}
