// The runtime API's kinds of memory, its common copies and fills, and their misuse.
#include "api.h"
#include <vector>

__device__ int table[4] = {1, 2, 3, 4};
__managed__ int shared_with_host = 41;

__global__ void increment_managed() { shared_with_host++; }

cudaPointerAttributes attributes_of(const void *pointer) {
    cudaPointerAttributes attributes;
    OK(cudaPointerGetAttributes(&attributes, pointer));
    return attributes;
}

void bad_allocations_and_frees_are_refused() {
    char *pointer = (char *)1, on_stack;
    OK(cudaMalloc(&pointer, 0));
    CHECK(pointer == nullptr);
    REFUSED(cudaMalloc(&pointer, 1ull << 50), cudaErrorMemoryAllocation);
    REFUSED(cudaMalloc(&pointer, SIZE_MAX), cudaErrorMemoryAllocation);
    REFUSED(cudaMalloc((void **)nullptr, 4), cudaErrorInvalidValue);
    OK(cudaMalloc(&pointer, 1000));
    CHECK_EQUAL((size_t)pointer % 256, 0);
    REFUSED(cudaFree(pointer + 256), cudaErrorInvalidValue);
    REFUSED(cudaFree(&on_stack), cudaErrorInvalidValue);
    REFUSED(cudaFreeHost(pointer), cudaErrorInvalidValue);
    OK(cudaFree(pointer));
    REFUSED(cudaFree(pointer), cudaErrorInvalidValue);
    OK(cudaFree(nullptr));
}

void memory_is_handed_out_once_at_a_time() {
    int *first, *second, value;
    for (int round = 0; round < 40; round++) {
        OK(cudaMalloc(&first, 400));
        OK(cudaMalloc(&second, 400 + round / 10));
        store<<<1, 1>>>(first, 1);
        store<<<1, 1>>>(second, 2);
        CHECK(fetch(first) == 1 && fetch(second) == 2);
        OK(cudaFree(first));
        OK(cudaFree(second));
    }
    REFUSED(cudaMemcpy(&value, first, 4, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
    CHECK_EQUAL(attributes_of(second).type, cudaMemoryTypeUnregistered);
}

void bad_copies_are_refused() {
    Array<int> array(256);
    int host[257];
    REFUSED(cudaMemcpy(host, array.device, 1028, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
    REFUSED(cudaMemcpy(host, array.device, 4, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    REFUSED(cudaMemcpy(nullptr, array.device, 4, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
    REFUSED(cudaMemcpy(host, array.device, 4, (cudaMemcpyKind)9), cudaErrorInvalidMemcpyDirection);
    REFUSED(cudaMemset(host, 0, 4), cudaErrorInvalidValue);
    REFUSED(cudaMemset(array.device + 255, 0, 8), cudaErrorInvalidValue);
    REFUSED(cudaMemcpy2D(host, 4, array.device, 8, 8, 2, cudaMemcpyDefault),
            cudaErrorInvalidPitchValue);
    OK(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyDeviceToHost));
}

// Large enough for every worker to take a part, and of no round size.
void large_transfers_move_every_byte() {
    size_t size = (5 << 20) + 13;
    Array<unsigned char> source(size, scramble), target(size);
    OK(cudaMemset(target.device, 0x1a5, size));
    OK(cudaMemcpy(target.device + 3, source.device + 1, size - 8, cudaMemcpyDefault));
    CHECK_EACH(target, i < 3 || i >= size - 5 ? 0xa5 : scramble(i - 2));
}

void pitched_transfers_leave_the_gaps() {
    const int width = 148, height = 3000;
    unsigned char *device;
    size_t pitch;
    OK(cudaMallocPitch(&device, &pitch, width, height));
    CHECK_EQUAL(pitch, 512);
    std::vector<unsigned char> rows(200 * height), all(pitch * height);
    for (size_t i = 0; i < rows.size(); i++) rows[i] = scramble(i);
    OK(cudaMemset(device, 1, all.size()));
    OK(cudaMemset2D(device, pitch, 2, width + 2, height));
    OK(cudaMemcpy2D(device, pitch, rows.data(), 200, width, height, cudaMemcpyHostToDevice));
    OK(cudaMemcpy(all.data(), device, all.size(), cudaMemcpyDeviceToHost));
    for (size_t i = 0; i < all.size(); i++) {
        size_t x = i % pitch;
        CHECK_EQUAL(all[i], x < width ? rows[i / pitch * 200 + x] : x < width + 2 ? 2 : 1);
    }
}

void a_box_is_copied_between_volumes() {
    unsigned char host[4][5][6], back[3][4][8];
    for (size_t i = 0; i < sizeof host; i++) ((unsigned char *)host)[i] = i;
    cudaPitchedPtr device;
    OK(cudaMalloc3D(&device, make_cudaExtent(8, 4, 3)));
    OK(cudaMemset3D(device, 255, make_cudaExtent(8, 4, 3)));
    cudaMemcpy3DParms in = {}, out = {};
    in.srcPtr = make_cudaPitchedPtr(host, 6, 6, 5), in.srcPos = make_cudaPos(2, 1, 2);
    in.dstPtr = device, in.dstPos = make_cudaPos(1, 2, 1);
    in.extent = make_cudaExtent(3, 2, 2), in.kind = cudaMemcpyHostToDevice;
    OK(cudaMemcpy3DAsync(&in));
    out.srcPtr = device, out.dstPtr = make_cudaPitchedPtr(back, 8, 8, 4);
    out.extent = make_cudaExtent(8, 4, 3), out.kind = cudaMemcpyDeviceToHost;
    OK(cudaMemcpy3D(&out));
    for (int z = 0; z < 3; z++)
        for (int y = 0; y < 4; y++)
            for (int x = 0; x < 8; x++) {
                bool inside = z >= 1 && y >= 2 && x >= 1 && x < 4;
                CHECK_EQUAL(back[z][y][x], inside ? host[z + 1][y - 1][x + 1] : 255);
            }
}

void symbols_name_device_variables() {
    int value = 30, values[4], *start;
    size_t size;
    OK(cudaMemcpyToSymbol(table, &value, 4, 8));
    OK(cudaMemcpyFromSymbol(values, table, sizeof values));
    CHECK(values[1] == 2 && values[2] == 30);
    OK(cudaGetSymbolAddress((void **)&start, table));
    OK(cudaGetSymbolSize(&size, table));
    CHECK(size == 16 && fetch(start + 3) == 4);
    REFUSED(cudaMemcpyToSymbol(table, &value, 4, 16), cudaErrorInvalidValue);
    REFUSED(cudaMemcpyToSymbol(value, &value, 4), cudaErrorInvalidSymbol);
    REFUSED(cudaFree(start), cudaErrorInvalidValue);
}

void managed_memory_is_seen_by_both() {
    shared_with_host += 100;
    increment_managed<<<1, 1>>>();
    FINISH();
    CHECK_EQUAL(shared_with_host, 142);
    int *managed;
    OK(cudaMallocManaged(&managed, 4096));
    *managed = 1;
    append<<<1, 1>>>(managed, 2);
    FINISH();
    CHECK_EQUAL(*managed, 12);
    CHECK_EQUAL(attributes_of(managed + 5).type, cudaMemoryTypeManaged);
    OK(cudaFree(managed));
}

void registered_memory_is_the_kernels_to_write() {
    int *host = (int *)aligned_alloc(4096, 8192), *device;
    CHECK_EQUAL(attributes_of(host).type, cudaMemoryTypeUnregistered);
    REFUSED(cudaHostGetDevicePointer(&device, host, 0), cudaErrorInvalidValue);
    OK(cudaHostRegister(host, 8192, cudaHostRegisterMapped));
    REFUSED(cudaHostRegister(host + 1024, 4096, 0), cudaErrorHostMemoryAlreadyRegistered);
    OK(cudaHostGetDevicePointer(&device, host + 2047, 0));
    store<<<1, 1>>>(device, 9);
    FINISH();
    CHECK_EQUAL(host[2047], 9);
    CHECK_EQUAL(attributes_of(host).type, cudaMemoryTypeHost);
    OK(cudaHostUnregister(host));
    REFUSED(cudaHostUnregister(host), cudaErrorHostMemoryNotRegistered);
}

void pointers_tell_what_they_are() {
    Array<int> array(8);
    cudaPointerAttributes device = attributes_of(array.device + 1);
    CHECK(device.type == cudaMemoryTypeDevice && device.device == 0);
    CHECK(device.devicePointer == array.device + 1 && device.hostPointer == nullptr);
    int *host;
    unsigned flags;
    OK(cudaHostAlloc(&host, 64, cudaHostAllocWriteCombined));
    CHECK(attributes_of(host).hostPointer == host && attributes_of(host).devicePointer);
    OK(cudaHostGetFlags(&flags, host));
    CHECK(flags & cudaHostAllocWriteCombined);
    REFUSED(cudaFree(host), cudaErrorInvalidValue);
    OK(cudaFreeHost(host));
    CHECK_EQUAL(attributes_of(&flags).device, -2);
}

void reset_restores_variables_and_forgets_memory() {
    void *pointer;
    OK(cudaMalloc(&pointer, 16));
    OK(cudaDeviceReset());
    CHECK_EQUAL(attributes_of(pointer).type, cudaMemoryTypeUnregistered);
    int values[4];
    OK(cudaMemcpyFromSymbol(values, table, sizeof values));
    CHECK_EQUAL(values[2], 3);
    Array<int> array(1);
    store<<<1, 1>>>(array.device, 5);
    CHECK_EACH(array, 5);
}

int main() {
    bad_allocations_and_frees_are_refused();
    memory_is_handed_out_once_at_a_time();
    bad_copies_are_refused();
    large_transfers_move_every_byte();
    pitched_transfers_leave_the_gaps();
    a_box_is_copied_between_volumes();
    symbols_name_device_variables();
    managed_memory_is_seen_by_both();
    registered_memory_is_the_kernels_to_write();
    pointers_tell_what_they_are();
    reset_restores_variables_and_forgets_memory();
}
