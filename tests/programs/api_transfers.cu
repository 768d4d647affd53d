// Both APIs' allocations, what they tell of an address, and every form of copy and fill.
// nvcc: -lcuda
#include "twins.h"

__device__ int variable;

const int BYTES = 64;
cudaStream_t stream;
unsigned char *host, *near, *far, *result;

// Before each call, `host` and `near` count upwards, and `far` and `result` are zero.
void prepare() {
    for (int i = 0; i < BYTES; i++) host[i] = i + 1, result[i] = 0;
    OK(cudaMemcpy(near, host, BYTES, cudaMemcpyDefault));
    OK(cudaMemcpy(far, result, BYTES, cudaMemcpyDefault));
    FINISH();
}

// Byte i of `target` must then be the last argument.
#define LEAVES(target, call, ...)                                                                 \
    do {                                                                                          \
        prepare();                                                                                \
        OK(call);                                                                                 \
        FINISH();                                                                                 \
        unsigned char seen[BYTES];                                                                \
        OK(cudaMemcpy(seen, target, BYTES, cudaMemcpyDefault));                                   \
        for (int i = 0; i < BYTES; i++) CHECK_EQUAL(seen[i], (__VA_ARGS__));                      \
    } while (0)

// Two rows of 16 bytes have come 8 bytes of each.
bool in_rows(int i) { return i < 32 && i % 16 < 8; }
int rows(int i) { return in_rows(i) ? i + 1 : 0; }
int line(int i) { return i < 40 ? i + 1 : 0; }

void the_driver_copies_lines() {
    CUcontext context = current_context();
    LEAVES(far, DRIVER(Memcpy, far, host, 40), line(i));
    LEAVES(far, DRIVER(MemcpyAsync, far, near, 40, stream), line(i));
    LEAVES(far, DRIVER(MemcpyHtoD, far, host, 40), line(i));
    LEAVES(far, DRIVER(MemcpyHtoDAsync, far, host, 40, stream), line(i));
    LEAVES(result, DRIVER(MemcpyDtoH, result, near, 40), line(i));
    LEAVES(result, DRIVER(MemcpyDtoHAsync, result, near, 40, stream), line(i));
    LEAVES(far, DRIVER(MemcpyDtoD, far, near, 40), line(i));
    LEAVES(far, DRIVER(MemcpyDtoDAsync, far, near, 40, stream), line(i));
    LEAVES(far, DRIVER(MemcpyPeer, far, context, near, context, 40), line(i));
    LEAVES(far, DRIVER(MemcpyPeerAsync, far, context, near, context, 40, stream), line(i));
    FAILS(DRIVER(MemcpyDtoH, result, near, 1 << 30), CUDA_ERROR_INVALID_VALUE);
}

template <class Copy> Copy driver_rows() {
    Copy copy = {};
    copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.srcDevice = (CUdeviceptr)near, copy.dstDevice = (CUdeviceptr)far;
    copy.srcPitch = copy.dstPitch = 16, copy.WidthInBytes = 8, copy.Height = 2;
    return copy;
}

void the_driver_copies_rows() {
    auto flat = driver_rows<CUDA_MEMCPY2D>();
    LEAVES(far, cuMemcpy2D(&flat), rows(i));
    LEAVES(far, cuMemcpy2DUnaligned(&flat), rows(i));
    LEAVES(far, cuMemcpy2DAsync(&flat, stream), rows(i));
    auto deep = driver_rows<CUDA_MEMCPY3D>();
    deep.srcHeight = deep.dstHeight = deep.Height = 1, deep.Depth = 2;
    LEAVES(far, cuMemcpy3D(&deep), rows(i));
    LEAVES(far, cuMemcpy3DAsync(&deep, stream), rows(i));
    auto peer = cast<CUDA_MEMCPY3D_PEER>(deep);
    peer.srcContext = peer.dstContext = current_context();
    LEAVES(far, cuMemcpy3DPeer(&peer), rows(i));
    LEAVES(far, cuMemcpy3DPeerAsync(&peer, stream), rows(i));
}

void the_driver_fills_with_any_element() {
    auto half = [](int i) { return i % 2 + 1; };
    auto word = [](int i) { return i % 4 + 1; };
    LEAVES(far, DRIVER(MemsetD16, far, 0x0201, 20), i < 40 ? half(i) : 0);
    LEAVES(far, DRIVER(MemsetD16Async, far, 0x0201, 20, stream), i < 40 ? half(i) : 0);
    LEAVES(far, DRIVER(MemsetD32, far, 0x04030201, 10), i < 40 ? word(i) : 0);
    LEAVES(far, DRIVER(MemsetD32Async, far, 0x04030201, 10, stream), i < 40 ? word(i) : 0);
    LEAVES(far, DRIVER(MemsetD2D16, far, 16, 0x0201, 4, 2), in_rows(i) * half(i));
    LEAVES(far, DRIVER(MemsetD2D16Async, far, 16, 0x0201, 4, 2, stream), in_rows(i) * half(i));
    LEAVES(far, DRIVER(MemsetD2D32, far, 16, 0x04030201, 2, 2), in_rows(i) * word(i));
    LEAVES(far, DRIVER(MemsetD2D32Async, far, 16, 0x04030201, 2, 2, stream), in_rows(i) * word(i));
    FAILS(DRIVER(MemsetD32, far + 2, 0, 1), CUDA_ERROR_INVALID_VALUE);
}

void the_runtime_copies_and_fills() {
    LEAVES(far, cudaMemcpyPeer(far, 0, near, 0, 40), line(i));
    LEAVES(far, cudaMemcpyPeerAsync(far, 0, near, 0, 40, stream), line(i));
    LEAVES(far, cudaMemcpy2DAsync(far, 16, host, 16, 8, 2, cudaMemcpyDefault, stream), rows(i));
    cudaMemcpy3DPeerParms peer = {};
    peer.srcPtr = {near, 16, 8, 1}, peer.dstPtr = {far, 16, 8, 1}, peer.extent = {8, 1, 2};
    LEAVES(far, cudaMemcpy3DPeer(&peer), rows(i));
    LEAVES(far, cudaMemcpy3DPeerAsync(&peer, stream), rows(i));
    LEAVES(far, cudaMemset3DAsync(peer.dstPtr, 9, peer.extent, stream), in_rows(i) * 9);
    OK(cudaMemcpyToSymbolAsync(variable, host, 4, 0, cudaMemcpyHostToDevice, stream));
    LEAVES(result, cudaMemcpyFromSymbolAsync(result, variable, 4, 0, cudaMemcpyDefault, stream),
           i < 4 ? i + 1 : 0);
}

void both_fill_bytes_and_copy_batches() {
    LEAVES(far, EITHER(Memset, MemsetD8, far, 9, 40), i < 40 ? 9 : 0);
    LEAVES(far, EITHER(MemsetAsync, MemsetD8Async, far, 9, 40, stream), i < 40 ? 9 : 0);
    LEAVES(far, EITHER(Memset2D, MemsetD2D8, far, 16, 9, 8, 2), in_rows(i) * 9);
    LEAVES(far, EITHER(Memset2DAsync, MemsetD2D8Async, far, 16, 9, 8, 2, stream), in_rows(i) * 9);

    void *targets[] = {far, far + 16};
    const void *sources[] = {near, host + 16};
    size_t sizes[] = {8, 8}, first = 0;
    cudaMemcpyAttributes hints = {cudaMemcpySrcAccessOrderStream};
    LEAVES(far, TWIN(MemcpyBatchAsync, targets, sources, sizes, 2, &hints, &first, 1, stream),
           rows(i));
    FAILS(TWIN(MemcpyBatchAsync, targets, sources, sizes, 2, &hints, &first, 1, nullptr), 1);
    cudaMemcpy3DBatchOp copy = {{cudaMemcpyOperandTypePointer}, {cudaMemcpyOperandTypePointer}};
    copy.src.op.ptr = {near, 16, 1}, copy.dst.op.ptr = {far, 16, 1}, copy.extent = {8, 1, 2};
    copy.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
    LEAVES(far, TWIN(Memcpy3DBatchAsync, 1, &copy, 0, stream), rows(i));
}

void allocations_are_known_until_they_are_freed() {
    void *pointer = on_device(), *seen = nullptr;
    CHECK_EQUAL(attributes_of(pointer).type, cudaMemoryTypeDevice);
    OK(EITHER(Free, MemFree, pointer));
    CHECK(!is_known(pointer));
    FAILS(EITHER(Free, MemFree, pointer), cudaErrorInvalidValue);

    OK(EITHER(MallocHost, MemAllocHost, &pointer, 4));
    CHECK_EQUAL(attributes_of(pointer).type, cudaMemoryTypeHost);
    OK(EITHER(FreeHost, MemFreeHost, pointer));
    CHECK(!is_known(pointer));
    unsigned flags = 0;
    OK(EITHER(HostAlloc, MemHostAlloc, &pointer, 4, cudaHostAllocPortable));
    OK(EITHER(HostGetFlags, MemHostGetFlags, &flags, pointer));
    CHECK_EQUAL(flags, cudaHostAllocMapped);

    pointer = aligned_alloc(4096, 4096);
    OK(EITHER(HostRegister, MemHostRegister, pointer, 4096, cudaHostRegisterMapped));
    OK(EITHER(HostGetDevicePointer, MemHostGetDevicePointer, &seen, pointer, 0));
    store<<<1, 1>>>((int *)seen, 9);
    FINISH();
    OK(EITHER(HostUnregister, MemHostUnregister, pointer));
    CHECK(*(int *)pointer == 9 && !is_known(pointer));

    size_t free = 0, total = 0;
    OK(EITHER(MemGetInfo, MemGetInfo, &free, &total));
    CHECK(0 < free && free < total);
}

// Sizes of every class, freed in no order. Each allocation is filled with a byte of its own.
void small_allocations_do_not_overlap() {
    struct { unsigned char *start; size_t size; } live[97] = {};
    for (int round = 0; round < 1500; round++) {
        int slot = scramble(round) % 97;
        auto &[start, size] = live[slot];
        if (start) CHECK(fetch(start) == slot && fetch(start + size - 1) == slot);
        OK(cudaFree(start));
        size = 1 + scramble(~round) % (1 << round % 21);
        OK(cudaMalloc(&start, size));
        OK(cudaMemset(start, slot, size));
    }
    for (auto &each : live) OK(cudaFree(each.start));
}

template <class T> T attribute(CUpointer_attribute which, void *pointer) {
    T value = (T)77;
    OK(DRIVER(PointerGetAttribute, &value, which, pointer));
    return value;
}

void the_driver_describes_an_address() {
    char *pointer = nullptr, *start = nullptr;
    size_t pitch = 0, size = 0;
    OK(DRIVER(MemAllocPitch, &pointer, &pitch, 148, 3, 4));
    OK(DRIVER(MemGetAddressRange, &start, &size, pointer + 1000));
    CHECK(pitch == 512 && start == pointer && size == 3 * 512);
    CHECK_EQUAL(attribute<unsigned>(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, pointer),
                CU_MEMORYTYPE_DEVICE);
    CHECK_EQUAL(attribute<CUcontext>(CU_POINTER_ATTRIBUTE_CONTEXT, pointer), current_context());
    CHECK_EQUAL(attribute<char *>(CU_POINTER_ATTRIBUTE_DEVICE_POINTER, pointer + 9), pointer + 9);
    CHECK_EQUAL(attribute<char *>(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, pointer + 9), pointer);
    CHECK_EQUAL(attribute<void *>(CU_POINTER_ATTRIBUTE_HOST_POINTER, host), host);
    FAILS(DRIVER(PointerGetAttribute, &start, CU_POINTER_ATTRIBUTE_HOST_POINTER, pointer), 1);
    FAILS(DRIVER(PointerGetAttribute, &start, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, &size), 1);
    FAILS(DRIVER(MemGetAddressRange, &start, &size, &size), CUDA_ERROR_NOT_FOUND);

    unsigned yes = 1, kind = 9;
    OK(DRIVER(PointerSetAttribute, &yes, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, pointer));
    CHECK(attribute<unsigned>(CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, pointer) == 1);
    CUpointer_attribute asked[] =
        {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *answers[] = {&kind, &size};
    OK(DRIVER(PointerGetAttributes, 2, asked, answers, near));
    CHECK(kind == CU_MEMORYTYPE_DEVICE && size == BYTES);
    OK(DRIVER(PointerGetAttributes, 2, asked, answers, &size));
    CHECK(kind == 0 && size == BYTES);

    auto identity = attribute<uint64_t>(CU_POINTER_ATTRIBUTE_BUFFER_ID, pointer);
    OK(DRIVER(MemFree, pointer));
    OK(DRIVER(MemAlloc, &pointer, 3 * 512));
    CHECK(attribute<uint64_t>(CU_POINTER_ATTRIBUTE_BUFFER_ID, pointer) != identity);
    FAILS(DRIVER(MemAlloc, &pointer, 0), CUDA_ERROR_INVALID_VALUE);
}

int advised(cudaMemRangeAttribute topic, void *start, size_t size) {
    int value = 77;
    OK(TWIN(MemRangeGetAttribute, &value, 4, topic, start, size));
    return value;
}

void hints_about_managed_memory_can_be_read_back() {
    const size_t part = 2 << 20;
    void *start = nullptr;
    OK(EITHER(MallocManaged, MemAllocManaged, &start, 2 * part, cudaMemAttachGlobal));
    void *rest = (char *)start + part;
    cudaMemLocation cpu = {cudaMemLocationTypeHost}, gpu = FIRST_DEVICE;
    OK(TWIN(MemAdvise, start, 2 * part, cudaMemAdviseSetReadMostly, gpu));
    OK(TWIN(MemAdvise, rest, part, cudaMemAdviseUnsetReadMostly, gpu));
    CHECK_EQUAL(advised(cudaMemRangeAttributeReadMostly, start, part), 1);
    CHECK_EQUAL(advised(cudaMemRangeAttributeReadMostly, start, 2 * part), 0);
    OK(TWIN(MemAdvise, rest, part, cudaMemAdviseSetPreferredLocation, cpu));
    OK(TWIN(MemAdvise, rest, part, cudaMemAdviseSetAccessedBy, gpu));
    CHECK_EQUAL(advised(cudaMemRangeAttributePreferredLocation, start, part), cudaInvalidDeviceId);
    int place = 77, users[2] = {77, 77};
    void *answers[] = {&place, users};
    size_t sizes[] = {4, 8}, size = part, first = 0;
    cudaMemRangeAttribute topics[] = {cudaMemRangeAttributePreferredLocation,
                                      cudaMemRangeAttributeAccessedBy};
    OK(TWIN(MemRangeGetAttributes, answers, sizes, topics, 2, rest, part));
    CHECK(place == cudaCpuDeviceId && users[0] == 0 && users[1] == cudaInvalidDeviceId);

    auto prefetched = [&] {
        FINISH();
        return advised(cudaMemRangeAttributeLastPrefetchLocation, rest, part);
    };
    CHECK_EQUAL(prefetched(), cudaInvalidDeviceId);
    OK(TWIN(MemPrefetchAsync, rest, part, gpu, 0, stream));
    CHECK_EQUAL(prefetched(), 0);
    OK(TWIN(MemPrefetchBatchAsync, &rest, &size, 1, &cpu, &first, 1, 0, stream));
    CHECK_EQUAL(prefetched(), cudaCpuDeviceId);
    OK(TWIN(MemDiscardBatchAsync, &rest, &size, 1, 0, stream));
    OK(TWIN(MemDiscardAndPrefetchBatchAsync, &rest, &size, 1, &gpu, &first, 1, 0, stream));
    CHECK_EQUAL(prefetched(), 0);
    OK(TWIN(StreamAttachMemAsync, stream, start, 0, cudaMemAttachSingle));
    FAILS(TWIN(MemAdvise, near, 4, cudaMemAdviseSetReadMostly, gpu), cudaErrorInvalidValue);
    FAILS(cudaFreeAsync(start, stream), cudaErrorNotSupported);
    FAILS(TWIN(MemPrefetchAsync, near, 4, gpu, 0, stream), cudaErrorInvalidValue);
    FAILS(TWIN(MemRangeGetAttribute, &place, 4, topics[0], near, 4), cudaErrorInvalidValue);
}

int main() {
    stream = new_stream();
    host = pinned<unsigned char>(BYTES), result = pinned<unsigned char>(BYTES);
    near = on_device<unsigned char>(BYTES), far = on_device<unsigned char>(BYTES);
    the_driver_copies_lines();
    the_driver_copies_rows();
    the_driver_fills_with_any_element();
    the_driver_describes_an_address();
    the_runtime_copies_and_fills();
    small_allocations_do_not_overlap();
    FOR_BOTH_APIS {
        both_fill_bytes_and_copy_batches();
        allocations_are_known_until_they_are_freed();
        hints_about_managed_memory_can_be_read_back();
    }
}
