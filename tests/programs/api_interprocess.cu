// Another process opens this one's memory, events, pools and mappings.
// nvcc: -lcuda
// not on level-zero: it cannot share memory with other processes
#include "twins.h"
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

const auto DESCRIPTOR = cudaMemHandleTypePosixFileDescriptor;
bool owner;
int channel;

template <class T> T receive() {
    T message;
    CHECK(recv(channel, &message, sizeof message, 0) == sizeof message);
    return message;
}

template <class T> void tell(T message) {
    CHECK(send(channel, &message, sizeof message, 0) == sizeof message);
}

void meet() { tell('!'), receive<char>(); }

// The owner sends its descriptor, and the other process gets one of its own.
int pass_descriptor(int descriptor) {
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
    auto head = (cmsghdr *)control;
    head->cmsg_len = CMSG_LEN(sizeof(int)), head->cmsg_level = SOL_SOCKET;
    head->cmsg_type = SCM_RIGHTS, *(int *)CMSG_DATA(head) = descriptor;
    iovec data = {&descriptor, 1};
    msghdr message = {nullptr, 0, &data, 1, &control, sizeof control};
    CHECK((owner ? sendmsg(channel, &message, 0) : recvmsg(channel, &message, 0)) == 1);
    return *(int *)CMSG_DATA(head);
}

// Each side appends a digit to the 1 that the owner has stored.
void take_turns(int *word) {
    if (!owner) append<<<1, 1>>>(word, 2);
    FINISH();
    meet();
    if (owner) append<<<1, 1>>>(word, 3);
    FINISH();
    meet();
    CHECK_EQUAL(fetch(word), 123);
    meet();
}

void memory_is_opened_by_its_handle(size_t count) {
    cudaIpcMemHandle_t handle = {};
    void *start = nullptr, *again = nullptr;
    unsigned lazily = cudaIpcMemLazyEnablePeerAccess;
    if (owner) {
        int *neighbour = on_device(count);
        start = on_device(count);
        store<<<1, 1>>>(neighbour, 5);
        store<<<1, 1>>>((int *)start + count - 1, 1);
        OK(TWIN(IpcGetMemHandle, &handle, start));
        CHECK_EQUAL(fetch(neighbour), 5);
        FAILS(TWIN(IpcOpenMemHandle, &again, handle, lazily), cudaErrorDeviceUninitialized);
        FAILS(TWIN(IpcCloseMemHandle, start), cudaErrorInvalidValue);
        tell(handle);
    } else {
        handle = receive<cudaIpcMemHandle_t>();
        OK(TWIN(IpcOpenMemHandle, &start, handle, lazily));
        OK(TWIN(IpcOpenMemHandle, &again, handle, lazily));
        CHECK(again == start);
        OK(TWIN(IpcCloseMemHandle, again));
    }
    take_turns((int *)start + count - 1);
    if (!owner) OK(TWIN(IpcCloseMemHandle, start));
    meet();
    if (owner) OK(cudaFree(start));
    CHECK(!is_known(start));
}

__global__ void count(int *totals) { atomicAdd(totals + blockIdx.x * 1024, 1); }

void queued_kernels_lose_nothing_when_a_handle_is_made() {
    int *totals = on_device(1 << 20);
    cudaStream_t streams[] = {new_stream(), new_stream()};
    for (int i = 0; i < 100; i++) count<<<16, 1, 0, streams[i % 2]>>>(totals);
    cudaIpcMemHandle_t handle;
    OK(cudaIpcGetMemHandle(&handle, totals));
    CHECK(fetch(totals) == 100 && fetch(totals + 15 * 1024) == 100);
}

void only_device_memory_has_a_handle() {
    cudaIpcMemHandle_t handle = {};
    void *pointer;
    FAILS(TWIN(IpcOpenMemHandle, &pointer, handle, 1), cudaErrorInvalidValue);
    FAILS(TWIN(IpcGetMemHandle, &handle, &handle), cudaErrorInvalidValue);
    OK(cudaMallocManaged(&pointer, 4));
    FAILS(TWIN(IpcGetMemHandle, &handle, pointer), cudaErrorInvalidValue);
    cudaIpcEventHandle_t event;
    FAILS(TWIN(IpcGetEventHandle, &event, new_event()), cudaErrorInvalidResourceHandle);
}

void either_side_records_an_event() {
    cudaIpcEventHandle_t handle = {};
    cudaEvent_t event = nullptr;
    if (owner) {
        event = new_event(cudaEventInterprocess | cudaEventDisableTiming);
        OK(TWIN(IpcGetEventHandle, &handle, event));
        tell(handle);
    } else {
        OK(TWIN(IpcOpenEventHandle, &event, receive<cudaIpcEventHandle_t>()));
    }
    for (bool records : {owner, !owner}) {
        int *done = pinned();
        cudaStream_t stream = new_stream();
        store<<<1, 1, 0, stream>>>(done, 0);
        FINISH();
        if (records) {
            Gate gate(stream);
            OK(cudaEventRecord(event, stream));
            meet(), meet();
            gate.open();
        } else {
            meet();
            OK(cudaStreamWaitEvent(stream, event));
            store<<<1, 1, 0, stream>>>(done, 1);
            usleep(20000);
            CHECK(cudaEventQuery(event) == cudaErrorNotReady && !*done);
            meet();
        }
        OK(cudaEventSynchronize(event));
        FINISH();
        CHECK_EQUAL(*done, !records);
        meet();
    }
    OK(cudaEventDestroy(event));
}

void a_pool_is_shared_and_then_its_allocations() {
    cudaMemPool_t pool = nullptr;
    cudaMemPoolPtrExportData handle = {};
    void *word = nullptr;
    if (owner) {
        cudaMemPoolProps properties = {cudaMemAllocationTypePinned, DESCRIPTOR, FIRST_DEVICE};
        int descriptor = -1;
        OK(cudaMemPoolCreate(&pool, &properties));
        OK(TWIN(MemPoolExportToShareableHandle, &descriptor, pool, DESCRIPTOR, 0));
        close(pass_descriptor(descriptor));
        OK(cudaMallocFromPoolAsync(&word, 4, pool, 0));
        store<<<1, 1>>>((int *)word, 1);
        FINISH();
        OK(TWIN(MemPoolExportPointer, &handle, word));
        tell(handle);
    } else {
        void *descriptor = (void *)(intptr_t)pass_descriptor(-1);
        OK(TWIN(MemPoolImportFromShareableHandle, &pool, descriptor, DESCRIPTOR, 0));
        handle = receive<cudaMemPoolPtrExportData>();
        OK(TWIN(MemPoolImportPointer, &word, pool, &handle));
    }
    take_turns((int *)word);
    if (owner) meet();
    OK(cudaFreeAsync(word, 0));
    FINISH();
    if (!owner) meet();
}

void physical_memory_is_mapped_by_both() {
    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED};
    auto type = properties.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
    properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
    size_t size = 2 << 20;
    CUmemGenericAllocationHandle memory = 0;
    int descriptor = -1;
    if (owner) {
        OK(cuMemCreate(&memory, size, &properties, 0));
        OK(cuMemExportToShareableHandle(&descriptor, memory, type, 0));
    }
    descriptor = pass_descriptor(descriptor);
    if (!owner) OK(cuMemImportFromShareableHandle(&memory, (void *)(intptr_t)descriptor, type));
    close(descriptor);
    CUdeviceptr start = 0;
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    OK(cuMemAddressReserve(&start, size, 0, 0, 0));
    OK(cuMemMap(start, size, 0, memory, 0));
    OK(cuMemSetAccess(start, size, &access, 1));
    if (owner) store<<<1, 1>>>((int *)start, 1);
    FINISH();
    meet();
    take_turns((int *)start);
}

bool has(CUdevice_attribute attribute) {
    int value = 0;
    OK(cuDeviceGetAttribute(&value, attribute, 0));
    return value;
}

int main() {
    int ends[2], status;
    OK(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends));
    pid_t child = fork();
    owner = child, channel = ends[owner];
    close(ends[!owner]);
    OK(cuInit(0));
    bool pools = has(CU_DEVICE_ATTRIBUTE_MEMPOOL_SUPPORTED_HANDLE_TYPES);
    bool mappings = has(CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED);
    FOR_BOTH_APIS {
        memory_is_opened_by_its_handle(10);
        memory_is_opened_by_its_handle(5 << 20);
        only_device_memory_has_a_handle();
        either_side_records_an_event();
        if (pools) a_pool_is_shared_and_then_its_allocations();
    }
    if (owner) queued_kernels_lose_nothing_when_a_handle_is_made();
    if (mappings) physical_memory_is_mapped_by_both();
    CHECK(!owner || (waitpid(child, &status, 0) == child && status == 0));
}
