// A device's properties, attributes and limits. It also builds against CUDA 11 and 12.
#include "check.h"

__global__ void nothing() {}

int attribute(cudaDeviceAttr which) {
    int value;
    OK(cudaDeviceGetAttribute(&value, which, 0));
    return value;
}

// A structure, and what follows it in memory.
template <class T> struct Guarded {
    T value;
    int guard = 0x5a5a5a5a;
};

void properties_agree_with_attributes() {
    Guarded<cudaDeviceProp> guarded;
    OK(cudaGetDeviceProperties(&guarded.value, 0));
    CHECK_EQUAL(guarded.guard, 0x5a5a5a5a);
    cudaDeviceProp &device = guarded.value;
    CHECK(device.name[0] && device.totalGlobalMem > 0 && device.multiProcessorCount > 0);
    CHECK(device.warpSize == 32 && device.maxThreadsDim[2] == 64 && device.maxGridSize[1] == 65535);
    CHECK(device.sharedMemPerBlock == 49152 && device.totalConstMem == 65536);
    CHECK(device.major >= 8 && device.unifiedAddressing && device.managedMemory);
    CHECK_EQUAL(device.minor, attribute(cudaDevAttrComputeCapabilityMinor));
    CHECK_EQUAL(device.multiProcessorCount, attribute(cudaDevAttrMultiProcessorCount));
    CHECK_EQUAL(device.canMapHostMemory, attribute(cudaDevAttrCanMapHostMemory));
    CHECK_EQUAL(device.surfaceAlignment, attribute(cudaDevAttrSurfaceAlignment));
    CHECK_EQUAL(device.l2CacheSize, attribute(cudaDevAttrL2CacheSize));
    CHECK_EQUAL(device.cooperativeLaunch, attribute(cudaDevAttrCooperativeLaunch));
    CHECK_EQUAL(device.sharedMemPerBlockOptin, attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin));
    CHECK_EQUAL(device.reservedSharedMemPerBlock, attribute(cudaDevAttrReservedSharedMemoryPerBlock));
#if CUDART_VERSION >= 12000
    CHECK_EQUAL(device.memoryPoolsSupported, attribute(cudaDevAttrMemoryPoolsSupported));
#endif
#if CUDART_VERSION < 13000
    CHECK_EQUAL(device.clockRate, attribute(cudaDevAttrClockRate));
#endif
}

void function_attributes_fit_their_structure() {
    Guarded<cudaFuncAttributes> guarded;
    OK(cudaFuncGetAttributes(&guarded.value, nothing));
    CHECK(guarded.guard == 0x5a5a5a5a && guarded.value.maxThreadsPerBlock == 1024);
    CHECK_EQUAL(guarded.value.preferredShmemCarveout, -1);
}

void a_bad_shape_has_its_releases_error() {
    nothing<<<1, 2048>>>();
    CHECK_EQUAL(cudaGetLastError(),
                CUDART_VERSION < 13000 ? cudaErrorInvalidConfiguration : cudaErrorInvalidValue);
}

void devices_are_chosen_by_ordinal() {
    int count, device, version;
    OK(cudaGetDeviceCount(&count));
    CHECK_EQUAL(cudaSetDevice(count), cudaErrorInvalidDevice);
    CHECK_EQUAL(cudaGetLastError(), cudaErrorInvalidDevice);
    OK(cudaSetDevice(0));
    OK(cudaGetDevice(&device));
    CHECK_EQUAL(device, 0);
    char bus[16];
    OK(cudaDeviceGetPCIBusId(bus, sizeof bus, 0));
    OK(cudaDeviceGetByPCIBusId(&count, bus));
    CHECK_EQUAL(count, 0);
    OK(cudaRuntimeGetVersion(&version));
    CHECK_EQUAL(version / 1000, CUDART_VERSION / 1000);
    OK(cudaDriverGetVersion(&(version = 0)));
    CHECK(version >= CUDART_VERSION);
}

void settings_are_kept() {
    size_t value;
    OK(cudaDeviceGetLimit(&value, cudaLimitStackSize));
    CHECK_EQUAL(value, 1024);
    OK(cudaDeviceGetLimit(&value, cudaLimitMallocHeapSize));
    CHECK_EQUAL(value, 8 << 20);
    OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20));
    OK(cudaDeviceGetLimit(&value, cudaLimitMallocHeapSize));
    CHECK_EQUAL(value, 32 << 20);
    cudaFuncCache preference;
    OK(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1));
    OK(cudaDeviceGetCacheConfig(&preference));
    CHECK_EQUAL(preference, cudaFuncCachePreferL1);
    unsigned flags;
    OK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    OK(cudaGetDeviceFlags(&flags));
    CHECK_EQUAL(flags & cudaDeviceScheduleMask, cudaDeviceScheduleBlockingSync);
}

int main() {
    properties_agree_with_attributes();
    devices_are_chosen_by_ordinal();
    settings_are_kept();
    function_attributes_fit_their_structure();
    a_bad_shape_has_its_releases_error();
}
