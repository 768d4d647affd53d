// Streams run side by side, in CUDA's order; events and host functions take their places in it.
// nvcc: -lcuda
#include "twins.h"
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
    CHECK_EQUAL(TWIN(StreamQuery, second), cudaErrorNotReady);
    CHECK_EQUAL(cudaStreamQuery(0), cudaErrorNotReady);
    OK(cudaGetLastError());
    gate.open();
    OK(TWIN(StreamSynchronize, cudaStreamPerThread));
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
    cudaEvent_t event = nullptr;
    OK(EITHER(EventCreateWithFlags, EventCreate, &event, cudaEventDisableTiming));
    OK(cudaEventQuery(event));
    OK(cudaStreamWaitEvent(follower, event));
    Gate gate(leader);
    append<<<1, 1, 0, leader>>>(order, 1);
    OK(TWIN(EventRecord, event, leader));
    CHECK_EQUAL(TWIN(EventQuery, event), cudaErrorNotReady);
    OK(TWIN(StreamWaitEvent, follower, event, 0));
    append<<<1, 1, 0, follower>>>(order, 2);
    OK(cudaEventRecord(event, idle));
    OK(cudaEventSynchronize(event));
    OK(TWIN(EventDestroy, event));
    OK(TWIN(StreamDestroy, leader));
    usleep(20000);
    CHECK_EQUAL(*order, 0);
    gate.open();
    OK(cudaStreamSynchronize(follower));
    CHECK_EQUAL(*order, 12);
}

void events_measure_the_time_between_them() {
    cudaEvent_t start = nullptr, end = new_event(), untimed = new_event(cudaEventDisableTiming);
    OK(cudaEventCreate(&start));
    float milliseconds = 0;
    FAILS(TWIN(EventElapsedTime, &milliseconds, start, end), cudaErrorInvalidResourceHandle);
    OK(cudaEventRecord(start));
    OK(cudaEventSynchronize(start));
    Gate gate(0);
    OK(TWIN(EventRecordWithFlags, end, nullptr, 0));
    OK(cudaEventRecord(untimed));
    CHECK_EQUAL(cudaEventElapsedTime(&milliseconds, start, end), cudaErrorNotReady);
    usleep(30000);
    std::thread later([&] { usleep(10000), gate.open(); });
    OK(TWIN(EventSynchronize, untimed));
    OK(TWIN(EventElapsedTime, &milliseconds, start, end));
    later.join();
    CHECK(milliseconds >= 29);
    FAILS(TWIN(EventDestroy, nullptr), cudaErrorInvalidResourceHandle);
    FAILS(TWIN(EventElapsedTime, &milliseconds, start, untimed), cudaErrorInvalidResourceHandle);
}

void host_functions_run_in_order() {
    static cudaStream_t stream = new_stream();
    int *order = pinned();
    append<<<1, 1, 0, stream>>>(order, 1);
    cudaHostFn_t slow = [](void *number) {
        usleep(10000), *(int *)number = *(int *)number * 10 + 2;
    };
    OK(TWIN(LaunchHostFunc, stream, slow, order));
    append<<<1, 1, 0, stream>>>(order, 3);
    cudaStreamCallback_t told = [](cudaStream_t given, cudaError_t status, void *number) {
        if (given == stream && status == cudaSuccess) *(int *)number = *(int *)number * 10 + 4;
    };
    OK(TWIN(StreamAddCallback, stream, told, order, 0));
    OK(TWIN(StreamSynchronize, stream));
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

void a_stream_tells_how_it_was_made() {
    int least = 1, greatest = 0, priority = 0, device = -1;
    OK(EITHER(DeviceGetStreamPriorityRange, CtxGetStreamPriorityRange, &least, &greatest));
    cudaStream_t urgent = nullptr, plain = nullptr, plainer = nullptr;
    OK(TWIN(StreamCreateWithPriority, &urgent, 0, -100));
    OK(TWIN(StreamGetPriority, urgent, &priority));
    CHECK(least == 0 && greatest < 0 && priority == greatest);
    unsigned flags = 0;
    unsigned long long identities[2] = {};
    OK(EITHER(StreamCreateWithFlags, StreamCreate, &plain, cudaStreamNonBlocking));
    OK(cudaStreamCreate(&plainer));
    OK(TWIN(StreamGetFlags, plain, &flags));
    OK(TWIN(StreamGetDevice, plain, &device));
    OK(TWIN(StreamGetId, plain, &identities[0]));
    OK(TWIN(StreamGetId, urgent, &identities[1]));
    CHECK(flags == cudaStreamNonBlocking && device == 0 && identities[0] != identities[1] &&
          plainer);
    CUcontext context = nullptr;
    CUgreenCtx green = (CUgreenCtx)1;
    OK(cuStreamGetCtx(plain, &context));
    OK(cuStreamGetGreenCtx(plain, &green));
    CHECK(context == current_context() && !green);

    cudaStreamAttrValue given = {}, kept = {};
    given.syncPolicy = cudaSyncPolicyYield;
    OK(TWIN(StreamSetAttribute, plain, cudaStreamAttributeSynchronizationPolicy, &given));
    OK(TWIN(StreamCopyAttributes, urgent, plain));
    OK(TWIN(StreamGetAttribute, urgent, cudaStreamAttributeSynchronizationPolicy, &kept));
    CHECK_EQUAL(kept.syncPolicy, cudaSyncPolicyYield);
    FAILS(EITHER(StreamCreateWithFlags, StreamCreate, &plain, 8), cudaErrorInvalidValue);
    FAILS(TWIN(StreamDestroy, nullptr), cudaErrorInvalidResourceHandle);
}

// The wait must hold while the word is `before`, and end when it becomes `after`.
template <class Word, class Wait>
void waits(Wait wait, unsigned test, Word value, Word before, Word after) {
    volatile Word *word = pinned<Word>(), *passed = pinned<Word>();
    cudaStream_t stream = new_stream();
    *word = before;
    OK(wait(stream, (CUdeviceptr)word, value, test));
    if (sizeof(Word) == 4) OK(cuStreamWriteValue32(stream, (CUdeviceptr)passed, after, 0));
    else OK(cuStreamWriteValue64(stream, (CUdeviceptr)passed, after, 0));
    usleep(10000);
    CHECK_EQUAL(*passed, 0);
    *word = after;
    OK(cudaStreamSynchronize(stream));
    CHECK_EQUAL(*passed, after);
}

void streams_wait_for_words() {
    waits<uint32_t>(cuStreamWaitValue32, CU_STREAM_WAIT_VALUE_GEQ, 2, -3, 5);
    waits<uint32_t>(cuStreamWaitValue32, CU_STREAM_WAIT_VALUE_EQ, 2, 3, 2);
    waits<uint32_t>(cuStreamWaitValue32, CU_STREAM_WAIT_VALUE_NOR, 1, -2, -4);
    waits<uint64_t>(cuStreamWaitValue64, CU_STREAM_WAIT_VALUE_GEQ, 1ull << 40, 7, 1ull << 41);
    waits<uint64_t>(cuStreamWaitValue64, CU_STREAM_WAIT_VALUE_AND, 6ull << 40, 6, 3ull << 40);

    int *word = on_device();
    CUstreamBatchMemOpParams steps[2] = {};
    steps[0].waitValue = {CU_STREAM_MEM_OP_WAIT_VALUE_32, (CUdeviceptr)word, 1};
    steps[1].writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, (CUdeviceptr)word, 2};
    OK(cuStreamBatchMemOp(new_stream(), 2, steps, 0));
    OK(cuStreamWriteValue32(new_stream(), (CUdeviceptr)word, 1, 0));
    CHECK_EQUAL(fetch(word), 2);
    FAILS(cuStreamWriteValue64(0, (CUdeviceptr)word + 4, 1, 0), CUDA_ERROR_INVALID_VALUE);
}

int main() {
    non_blocking_stream_passes_the_legacy_stream();
    waiting_kernels_do_not_starve_another_stream();
    pageable_memory_is_the_hosts_again_at_once();
    each_thread_has_a_default_stream_of_its_own();
    many_threads_lose_no_launch();
    FOR_BOTH_APIS {
        legacy_stream_and_blocking_streams_wait_for_each_other();
        a_wait_is_for_the_record_before_it();
        events_measure_the_time_between_them();
        host_functions_run_in_order();
        a_stream_tells_how_it_was_made();
    }
    streams_wait_for_words();
}
