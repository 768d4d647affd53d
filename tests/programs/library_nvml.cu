// NVML describes the device that CUDA does, and does not keep a forked child from using it.
// libraries: nvml
#include "check.h"
#include <nvml.h>
#include <sys/wait.h>
#include <unistd.h>

int main() {
    unsigned count = 0, index = 9;
    CHECK_EQUAL(nvmlDeviceGetCount(&count), NVML_ERROR_UNINITIALIZED);
    OK(nvmlInit());
    OK(nvmlDeviceGetCount(&count));
    CHECK(count >= 1);
    const char *backend = getenv("ZLUDA_BACKEND");
    if (!backend || !strcmp(backend, "cpu")) {  // A vendor's runtime has been asked already.
        int status;
        if (fork() == 0) _exit(cudaFree(nullptr));
        wait(&status);
        CHECK_EQUAL(status, 0);
    }

    cudaDeviceProp properties;
    nvmlDevice_t device, same;
    char bus_id[32], name[NVML_DEVICE_NAME_V2_BUFFER_SIZE], uuid[NVML_DEVICE_UUID_V2_BUFFER_SIZE];
    OK(cudaGetDeviceProperties(&properties, 0));
    OK(cudaDeviceGetPCIBusId(bus_id, sizeof bus_id, 0));
    OK(nvmlDeviceGetHandleByPciBusId(bus_id, &device));
    OK(nvmlDeviceGetIndex(device, &index));
    OK(nvmlDeviceGetHandleByIndex(index, &same));
    CHECK_EQUAL(same, device);
    CHECK_EQUAL(nvmlDeviceGetHandleByIndex(count, &same), NVML_ERROR_INVALID_ARGUMENT);

    OK(nvmlDeviceGetName(device, name, sizeof name));
    CHECK(!strcmp(name, properties.name));
    CHECK_EQUAL(nvmlDeviceGetName(device, name, 2), NVML_ERROR_INSUFFICIENT_SIZE);
    OK(nvmlDeviceGetUUID(device, uuid, sizeof uuid));
    CHECK_EQUAL(strtoul(uuid + 4, nullptr, 16) >> 24, uint8_t(properties.uuid.bytes[0]));
    OK(nvmlDeviceGetHandleByUUID(uuid, &same));
    CHECK_EQUAL(same, device);

    nvmlPciInfo_t pci;
    OK(nvmlDeviceGetPciInfo(device, &pci));
    CHECK_EQUAL(pci.bus, properties.pciBusID);
    CHECK(strcasestr(pci.busId, bus_id));

    int major, minor, version, expected;
    OK(nvmlDeviceGetCudaComputeCapability(device, &major, &minor));
    CHECK_EQUAL(10 * major + minor, 10 * properties.major + properties.minor);
    OK(nvmlSystemGetCudaDriverVersion(&version));
    OK(cudaDriverGetVersion(&expected));
    CHECK_EQUAL(version, expected);

    nvmlMemory_t first;
    nvmlMemory_v2_t second = {nvmlMemory_v2};
    Array<char> taken(8 << 20);
    OK(nvmlDeviceGetMemoryInfo(device, &first));
    OK(nvmlDeviceGetMemoryInfo_v2(device, &second));
    CHECK(first.total >= properties.totalGlobalMem && first.used >= taken.size);
    CHECK_EQUAL(first.free + first.used, first.total);
    CHECK_EQUAL(second.total, first.total);

    CHECK(!strcmp(nvmlErrorString(NVML_ERROR_NOT_SUPPORTED), "Not Supported"));
    OK(nvmlShutdown());
    CHECK_EQUAL(nvmlDeviceGetName(device, name, sizeof name), NVML_ERROR_UNINITIALIZED);
}
