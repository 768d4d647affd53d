// The driver API's virtual memory management: one memory can be mapped twice.
// nvcc: -lcuda
#include "api.h"
#include <cuda.h>

int main() {
    OK(cudaSetDevice(0));
    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED};
    properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
    size_t size = 0;
    OK(cuMemGetAllocationGranularity(&size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    CUdeviceptr start = 0;
    CUmemGenericAllocationHandle memory = 0;
    OK(cuMemAddressReserve(&start, 4 * size, 0, 0, 0));
    OK(cuMemCreate(&memory, size, &properties, 0));
    OK(cuMemMap(start, size, 0, memory, 0));
    OK(cuMemMap(start + size, size, 0, memory, 0));
    OK(cuMemRelease(memory));
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    OK(cuMemSetAccess(start, 2 * size, &access, 1));
    store<<<1, 1>>>((int *)start, 11);
    store<<<1, 1>>>((int *)(start + 2 * size) - 1, 12);
    int across[2];
    OK(cuMemcpyDtoH(across, start + size - 4, 8));
    CHECK(across[0] == 12 && across[1] == 11);
    CHECK_EQUAL(cuMemcpyDtoH(across, start + 2 * size - 4, 8), CUDA_ERROR_INVALID_VALUE);

    unsigned long long granted = 0;
    OK(cuMemGetAccess(&granted, &properties.location, start));
    CHECK_EQUAL(granted, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    CUmemGenericAllocationHandle kept = 0;
    CUmemAllocationProp seen = {};
    OK(cuMemRetainAllocationHandle(&kept, (void *)(start + size)));
    OK(cuMemGetAllocationPropertiesFromHandle(&seen, kept));
    CHECK(seen.type == properties.type && seen.location.type == properties.location.type);
    OK(cuMemUnmap(start, 2 * size));
    OK(cuMemMap(start + size, size, 0, kept, 0));
    OK(cuMemSetAccess(start + size, size, &access, 1));
    CHECK_EQUAL(fetch((int *)(start + size)), 11);
    FAILS(cuMemMap(start + size, size, 0, kept, 0), CUDA_ERROR_INVALID_VALUE);
    FAILS(cuMemCreate(&memory, size + 1, &properties, 0), CUDA_ERROR_INVALID_VALUE);
    OK(cuMemUnmap(start, 4 * size));
    OK(cuMemRelease(kept));
    OK(cuMemAddressFree(start, 4 * size));
}
