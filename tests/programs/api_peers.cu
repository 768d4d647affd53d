// Several devices. With only one, it checks what a device is told about itself.
// nvcc: -lcuda
#include "twins.h"
#include <thread>

__device__ int counter;

__global__ void count_and_tell(int *result) { *result = ++counter; }

CUcontext context_of(int device) {
    OK(cudaSetDevice(device));
    return current_context();
}

int enable(int device, int peer) {
    CUcontext theirs = context_of(peer);
    OK(cudaSetDevice(device));
    return driver ? cuCtxEnablePeerAccess(theirs, 0) : (int)cudaDeviceEnablePeerAccess(peer, 0);
}

int disable(int device, int peer) {
    CUcontext theirs = context_of(peer);
    OK(cudaSetDevice(device));
    return driver ? cuCtxDisablePeerAccess(theirs) : (int)cudaDeviceDisablePeerAccess(peer);
}

int can_access(int device, int peer) {
    int answer = 77;
    OK(TWIN(DeviceCanAccessPeer, &answer, device, peer));
    return answer;
}

void a_device_is_not_its_own_peer() {
    int answer;
    CHECK_EQUAL(can_access(0, 0), 0);
    FAILS(TWIN(DeviceCanAccessPeer, &answer, 0, 99), cudaErrorInvalidDevice);
    FAILS(TWIN(DeviceGetP2PAttribute, &answer, cudaDevP2PAttrAccessSupported, 0, 0), 101);
    FAILS(enable(0, 0), cudaErrorPeerAccessUnsupported);
    FAILS(disable(0, 0), cudaErrorPeerAccessNotEnabled);
}

void each_device_has_its_own_variables_and_memory() {
    int *result = pinned(), expected[] = {1, 1, 2, 2}, device = -1;
    for (int i = 0; i < 4; i++) {
        OK(cudaSetDevice(i % 2));
        count_and_tell<<<1, 1>>>(result);
        FINISH();
        OK(cudaGetDevice(&device));
        CHECK(*result == expected[i] && device == i % 2);
        CHECK_EQUAL(attributes_of(on_device()).device, device);
    }
    char bus[16];
    OK(cudaDeviceGetPCIBusId(bus, sizeof bus, 1));
    OK(cudaDeviceGetByPCIBusId(&device, bus));
    CHECK_EQUAL(device, 1);
    std::thread([&] {
        int wanted = 1;
        OK(cudaSetValidDevices(&wanted, 1));
        CHECK_EQUAL(attributes_of(on_device()).device, 1);
    }).join();
}

void streams_belong_to_a_device_and_wait_across() {
    OK(cudaSetDevice(0));
    int *source = on_device();
    cudaStream_t first = new_stream();
    cudaEvent_t stored = new_event();
    Gate gate(first);
    store<<<1, 1, 0, first>>>(source, 4);
    OK(cudaEventRecord(stored, first));
    OK(cudaSetDevice(1));
    int *target = on_device();
    cudaStream_t second = new_stream();
    REFUSED(cudaEventRecord(stored, second), cudaErrorInvalidResourceHandle);
    OK(cudaStreamWaitEvent(second, stored));
    OK(cudaMemcpyPeerAsync(target, 1, source, 0, 4, second));
    gate.open();
    CHECK_EQUAL(fetch(target), 4);
}

void a_kernel_uses_a_peers_memory() {
    OK(cudaSetDevice(1));
    int *theirs = on_device(), supported = 0, native = 0;
    OK(TWIN(DeviceGetP2PAttribute, &supported, cudaDevP2PAttrAccessSupported, 0, 1));
    OK(TWIN(DeviceGetP2PAttribute, &native, cudaDevP2PAttrNativeAtomicSupported, 0, 1));
    unsigned capabilities = 0;
    auto add = cudaAtomicOperationIntegerAdd;
    OK(TWIN(DeviceGetP2PAtomicCapabilities, &capabilities, &add, 1, 0, 1));
    CHECK(supported && (!native || capabilities));
    OK(enable(0, 1));
    FAILS(enable(0, 1), cudaErrorPeerAccessAlreadyEnabled);
    FAILS(disable(1, 0), cudaErrorPeerAccessNotEnabled);
    OK(cudaSetDevice(0));
    store<<<1, 1>>>(theirs, 8);
    FINISH();
    CHECK_EQUAL(fetch(theirs), 8);
    OK(disable(0, 1));
    OK(enable(0, 1));
    OK(disable(0, 1));
}

int main() {
    setenv("ZLUDA_CPU_DEVICES", "2", false);
    int count = 0;
    OK(cudaGetDeviceCount(&count));
    if (count > 1) each_device_has_its_own_variables_and_memory();
    if (count > 1) streams_belong_to_a_device_and_wait_across();
    FOR_BOTH_APIS {
        a_device_is_not_its_own_peer();
        if (count > 1 && can_access(0, 1)) a_kernel_uses_a_peers_memory();
    }
}
