// Allocating in a stream's order, and the pools that it draws on.
// nvcc: -lcuda
#include "twins.h"
#include <unistd.h>
#include <vector>

const auto PINNED = cudaMemAllocationTypePinned;

template <class T = uint64_t> T attribute(cudaMemPool_t pool, cudaMemPoolAttr which) {
    T value = 1;
    OK(TWIN(MemPoolGetAttribute, pool, which, &value));
    return value;
}

uint64_t used(cudaMemPool_t pool) { return attribute(pool, cudaMemPoolAttrUsedMemCurrent); }

cudaMemPool_t new_pool(cudaMemLocation location = FIRST_DEVICE, size_t limit = 0,
                       cudaMemAllocationType type = PINNED) {
    cudaMemPoolProps properties = {type};
    properties.location = location, properties.maxSize = limit;
    cudaMemPool_t pool = nullptr;
    OK(TWIN(MemPoolCreate, &pool, &properties));
    return pool;
}

int *allocate(size_t size, cudaStream_t stream, cudaMemPool_t pool = nullptr) {
    void *pointer = nullptr;
    if (pool) OK(EITHER(MallocFromPoolAsync, MemAllocFromPoolAsync, &pointer, size, pool, stream));
    else OK(EITHER(MallocAsync, MemAllocAsync, &pointer, size, stream));
    return (int *)pointer;
}

void release(void *pointer, cudaStream_t stream) {
    OK(EITHER(FreeAsync, MemFreeAsync, pointer, stream));
}

// The copy is in the default stream, which the stream that frees must wait for.
void freed_memory_is_safe_until_its_stream_gets_there(size_t size) {
    cudaStream_t first = new_stream(), second = new_stream(cudaStreamNonBlocking);
    int *early = allocate(size, first), *result = pinned();
    store<<<1, 1, 0, first>>>(early, 1);
    OK(cudaStreamSynchronize(first));
    Gate gate(0);
    OK(cudaMemcpyAsync(result, early, 4, cudaMemcpyDefault, 0));
    release(early, first);
    std::vector<int *> later(size < 1000 ? 200 : 2);
    for (int *&each : later) store<<<1, 1, 0, second>>>(each = allocate(size, second), 2);
    for (int *each : later) release(each, second);
    usleep(20000);
    gate.open();
    FINISH();
    CHECK_EQUAL(*result, 1);
}

void freeing_in_order_waits_for_no_other_stream() {
    cudaStream_t held = new_stream(cudaStreamNonBlocking);
    cudaStream_t stream = new_stream(cudaStreamNonBlocking);
    void *first = allocate(40 << 20, stream), *second = allocate(40 << 20, stream);
    Gate gate(held);
    release(first, stream);
    usleep(20000);
    release(second, stream);
    gate.open();
    FINISH();
}

void a_pool_keeps_memory_up_to_its_threshold(size_t size) {
    cudaMemPool_t pool = new_pool(), current = nullptr, usual = nullptr;
    OK(TWIN(DeviceSetMemPool, 0, pool));
    uint64_t threshold = UINT64_MAX, zero = 0;
    OK(TWIN(MemPoolSetAttribute, pool, cudaMemPoolAttrReleaseThreshold, &threshold));
    int *pointer = allocate(size, 0);
    CHECK_EQUAL(used(pool), size);
    OK(DRIVER(PointerGetAttribute, &current, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, pointer));
    CHECK(current == pool);
    release(pointer, 0);
    FINISH();
    CHECK_EQUAL(used(pool), 0);
    CHECK_EQUAL(attribute(pool, cudaMemPoolAttrUsedMemHigh), size);
    OK(TWIN(MemPoolSetAttribute, pool, cudaMemPoolAttrUsedMemHigh, &zero));
    CHECK_EQUAL(attribute(pool, cudaMemPoolAttrUsedMemHigh), 0);
    CHECK(attribute(pool, cudaMemPoolAttrReservedMemCurrent) >= size);
    OK(TWIN(MemPoolTrimTo, pool, 0));
    CHECK_EQUAL(attribute(pool, cudaMemPoolAttrReservedMemCurrent), 0);
    OK(TWIN(MemPoolDestroy, pool));
    OK(TWIN(DeviceGetMemPool, &current, 0));
    OK(TWIN(DeviceGetDefaultMemPool, &usual, 0));
    CHECK(current == usual && usual != pool);
    FAILS(TWIN(MemPoolDestroy, usual), cudaErrorInvalidValue);
}

void a_pool_has_its_limit() {
    cudaMemPool_t pool = new_pool(FIRST_DEVICE, 32 << 20);
    void *pointer = allocate(24 << 20, 0, pool), *more;
    FAILS(EITHER(MallocFromPoolAsync, MemAllocFromPoolAsync, &more, 24 << 20, pool, nullptr), 2);
    FAILS(EITHER(MallocAsync, MemAllocAsync, &more, 1ull << 50, nullptr), 2);
    OK(cudaFree(pointer));
    CHECK_EQUAL(attribute<int>(pool, cudaMemPoolReuseAllowOpportunistic), 1);
    FAILS(EITHER(FreeAsync, MemFreeAsync, &more, nullptr), cudaErrorInvalidValue);
}

void memory_outlives_its_pool() {
    cudaMemPool_t pool = new_pool();
    int *pointer = allocate(4, 0, pool);
    OK(TWIN(MemPoolDestroy, pool));
    store<<<1, 1>>>(pointer, 6);
    CHECK_EQUAL(fetch(pointer), 6);
    release(pointer, 0);
}

void a_location_has_a_current_pool() {
    cudaMemLocation location = FIRST_DEVICE;
    cudaMemPool_t pool = new_pool(), current = nullptr, usual = nullptr;
    OK(TWIN(MemSetMemPool, &location, PINNED, pool));
    OK(TWIN(MemGetMemPool, &current, &location, PINNED));
    CHECK(current == pool);
    OK(TWIN(MemGetDefaultMemPool, &usual, &location, PINNED));
    OK(cudaDeviceGetDefaultMemPool(&current, 0));
    CHECK(current == usual);
    OK(TWIN(MemPoolDestroy, pool));
}

void both_sides_use(cudaMemPool_t pool, cudaMemoryType type) {
    int *pointer = allocate(4, 0, pool);
    FINISH();
    *pointer = 1;
    append<<<1, 1>>>(pointer, 2);
    FINISH();
    CHECK(*pointer == 12 && attributes_of(pointer).type == type);
    release(pointer, 0);
}

void a_pool_may_be_of_the_hosts_memory() {
    cudaMemPool_t pool = new_pool({cudaMemLocationTypeHostNuma, 0});
    cudaMemAccessDesc grant = {FIRST_DEVICE, cudaMemAccessFlagsProtReadWrite};
    auto access = grant.flags;
    OK(TWIN(MemPoolGetAccess, &access, pool, &grant.location));
    CHECK_EQUAL(access, cudaMemAccessFlagsProtNone);
    OK(TWIN(MemPoolSetAccess, pool, &grant, 1));
    OK(TWIN(MemPoolGetAccess, &access, pool, &grant.location));
    CHECK_EQUAL(access, grant.flags);
    both_sides_use(pool, cudaMemoryTypeHost);
}

void a_pool_may_be_of_managed_memory() {
    both_sides_use(new_pool(FIRST_DEVICE, 0, cudaMemAllocationTypeManaged), cudaMemoryTypeManaged);
}

int main() {
    FOR_BOTH_APIS {
        freed_memory_is_safe_until_its_stream_gets_there(512);
        freed_memory_is_safe_until_its_stream_gets_there(4 << 20);
        freed_memory_is_safe_until_its_stream_gets_there(40 << 20);
        freeing_in_order_waits_for_no_other_stream();
        a_pool_keeps_memory_up_to_its_threshold(512);
        a_pool_keeps_memory_up_to_its_threshold(40 << 20);
        a_pool_has_its_limit();
        if (driver) break;  // NVIDIA's driver 580 ends a second round of these with SIGFPE.
        memory_outlives_its_pool();
        a_location_has_a_current_pool();
        a_pool_may_be_of_the_hosts_memory();
        a_pool_may_be_of_managed_memory();
    }
}
