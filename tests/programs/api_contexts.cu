// The driver's devices and contexts, and the settings that both APIs keep in a context.
// nvcc: -lcuda
#include "twins.h"
#include <unistd.h>

CUcontext new_context(unsigned flags = 0) {
    CUcontext context = nullptr;
    OK(cuCtxCreate(&context, nullptr, flags, 0));
    return context;
}

bool primary_is_active() {
    unsigned flags;
    int active = 77;
    OK(cuDevicePrimaryCtxGetState(0, &flags, &active));
    CHECK(active == 0 || active == 1);
    return active;
}

void calls_need_cuInit_and_a_context() {
    int count = 0;
    CUdeviceptr pointer;
    CHECK_EQUAL(cuDeviceGetCount(&count), CUDA_ERROR_NOT_INITIALIZED);
    CHECK_EQUAL(cuMemAlloc(&pointer, 4), CUDA_ERROR_NOT_INITIALIZED);
    CHECK_EQUAL(cuInit(1), CUDA_ERROR_INVALID_VALUE);
    OK(cuInit(0));
    OK(cuDeviceGetCount(&count));
    CHECK_EQUAL(cuMemAlloc(&pointer, 4), CUDA_ERROR_INVALID_CONTEXT);
    CHECK_EQUAL(cuCtxGetDevice(&count), CUDA_ERROR_INVALID_CONTEXT);
    CHECK(count > 0 && current_context() == nullptr);
    const char *text = "";
    OK(cuGetErrorName(CUDA_ERROR_INVALID_CONTEXT, &text));
    CHECK(!strcmp(text, "CUDA_ERROR_INVALID_CONTEXT"));
    OK(cuGetErrorString(CUDA_ERROR_OUT_OF_MEMORY, &text));
    CHECK(!strcmp(text, "out of memory"));
    CHECK_EQUAL(cuGetErrorString((CUresult)12345, &text), CUDA_ERROR_INVALID_VALUE);
}

void contexts_form_a_stack() {
    CUcontext first = new_context(), second = new_context(CU_CTX_SCHED_YIELD), popped = nullptr;
    unsigned flags = 0, version = 0;
    unsigned long long identities[2] = {};
    OK(cuCtxGetFlags(&flags));
    CHECK(current_context() == second && (flags & CU_CTX_SCHED_MASK) == CU_CTX_SCHED_YIELD);
    OK(cuCtxSetFlags(CU_CTX_SYNC_MEMOPS));
    OK(cuCtxGetFlags(&flags));
    OK(cuCtxGetApiVersion(first, &version));
    OK(cuCtxGetId(first, &identities[0]));
    OK(cuCtxGetId(nullptr, &identities[1]));
    CHECK(flags & CU_CTX_SYNC_MEMOPS && version == 3020 && identities[0] != identities[1]);
    OK(cuCtxPopCurrent(&popped));
    CHECK(popped == second && current_context() == first);
    for (int i = 0; i < 100; i++) OK(cuCtxPushCurrent(i % 2 ? first : second));
    for (int i = 0; i < 99; i++) OK(cuCtxPopCurrent(nullptr));
    CHECK(current_context() == second);
    OK(cuCtxSetCurrent(first));
    CHECK(current_context() == first);
    OK(cuCtxSetCurrent(second));
    OK(cuCtxDestroy(second));
    CHECK(current_context() == first);

    OK(cuCtxAttach(&popped, 0));
    OK(cuCtxDetach(first));
    CHECK(popped == first && current_context() == first);
    OK(cuCtxDetach(first));
    CHECK(current_context() == nullptr);
    CHECK_EQUAL(cuCtxPopCurrent(&popped), CUDA_ERROR_INVALID_CONTEXT);
}

void the_primary_context_lasts_while_it_is_retained() {
    CUcontext primary = nullptr;
    unsigned flags = 0;
    int active;
    OK(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_BLOCKING_SYNC));
    OK(cuDevicePrimaryCtxGetState(0, &flags, &active));
    CHECK(flags == CU_CTX_SCHED_BLOCKING_SYNC && !active);
    OK(cuDevicePrimaryCtxRetain(&primary, 0));
    CHECK(primary_is_active() && !current_context());
    OK(cuDevicePrimaryCtxRelease(0));
    CHECK(!primary_is_active());
    CHECK_EQUAL(cuDevicePrimaryCtxRelease(0), CUDA_ERROR_INVALID_CONTEXT);
    OK(cudaInitDevice(0, 0, 0));
    CHECK(primary_is_active());
    int *pointer = on_device();
    CHECK(current_context() == primary);
    OK(cuDevicePrimaryCtxReset(0));
    CHECK(!primary_is_active());
    OK(cudaSetDevice(0));
    CHECK(!is_known(pointer));
}

void the_driver_describes_the_device_that_the_runtime_does() {
    cudaDeviceProp device = {};
    OK(cudaGetDeviceProperties(&device, 0));
    int ordinal = -1, own = -1, chosen = -1, major = 0, minor = -1, version = 0, affinity = 77;
    size_t bytes = 0;
    char name[256] = "";
    CUuuid uuid = {};
    CUdevprop old = {};
    OK(cuDeviceGet(&ordinal, 0));
    OK(cuCtxGetDevice(&own));
    OK(cudaChooseDevice(&chosen, &device));
    OK(cuDeviceGetName(name, sizeof name, 0));
    OK(cuDeviceGetUuid(&uuid, 0));
    OK(cuDeviceTotalMem(&bytes, 0));
    OK(cuDeviceComputeCapability(&major, &minor, 0));
    OK(cuDeviceGetProperties(&old, 0));
    OK(cuDriverGetVersion(&version));
    OK(cuDeviceGetExecAffinitySupport(&affinity, CU_EXEC_AFFINITY_TYPE_SM_COUNT, 0));
    CHECK(ordinal == 0 && own == 0 && chosen == 0 && version >= CUDA_VERSION && affinity == 0);
    CHECK(!strcmp(name, device.name) && !memcmp(&uuid, &device.uuid, sizeof uuid));
    CHECK(bytes == device.totalGlobalMem && major == device.major && minor == device.minor);
    CHECK(old.maxGridSize[1] == 65535 && old.SIMDWidth == 32 && old.textureAlign == 512);
    FAILS(cuDeviceGet(&ordinal, 99), CUDA_ERROR_INVALID_DEVICE);
}

void both_tell_attributes() {
    int value = 0;
    OK(TWIN(DeviceGetAttribute, &value, cudaDevAttrWarpSize, 0));
    CHECK_EQUAL(value, 32);
    FAILS(TWIN(DeviceGetAttribute, &value, (cudaDeviceAttr)9999, 0), cudaErrorInvalidValue);
    FAILS(TWIN(DeviceGetAttribute, &value, cudaDevAttrWarpSize, 99), cudaErrorInvalidDevice);
    char bus[16] = "";
    OK(TWIN(DeviceGetPCIBusId, bus, sizeof bus, 0));
    OK(TWIN(DeviceGetByPCIBusId, &value, bus));
    CHECK(value == 0 && strlen(bus) == 12);
    unsigned capabilities = 1u << 31;
    auto add = cudaAtomicOperationIntegerAdd;
    OK(TWIN(DeviceGetHostAtomicCapabilities, &capabilities, &add, 1, 0));
    OK(cudaDeviceGetAttribute(&value, cudaDevAttrHostNativeAtomicSupported, 0));
    CHECK(value ? capabilities & cudaAtomicCapabilityScalar32 : capabilities == 0);
}

void both_keep_settings() {
    size_t size = 0;
    OK(EITHER(DeviceSetLimit, CtxSetLimit, cudaLimitStackSize, 2048 << driver));
    OK(EITHER(DeviceGetLimit, CtxGetLimit, &size, cudaLimitStackSize));
    CHECK_EQUAL(size, 2048 << driver);
    FAILS(EITHER(DeviceGetLimit, CtxGetLimit, &size, (cudaLimit)99), cudaErrorInvalidValue);
    auto wanted = driver ? cudaFuncCachePreferL1 : cudaFuncCachePreferShared;
    auto preference = cudaFuncCachePreferNone;
    OK(EITHER(DeviceSetCacheConfig, CtxSetCacheConfig, wanted));
    OK(EITHER(DeviceGetCacheConfig, CtxGetCacheConfig, &preference));
    CHECK_EQUAL(preference, wanted);
    auto banks = cudaSharedMemBankSizeDefault;
    OK(EITHER(DeviceSetSharedMemConfig, CtxSetSharedMemConfig, cudaSharedMemBankSizeEightByte));
    OK(EITHER(DeviceGetSharedMemConfig, CtxGetSharedMemConfig, &banks));
    CHECK_EQUAL(banks, cudaSharedMemBankSizeFourByte);
}

void failed_calls_are_logged() {
    static int heard;
    cudaLogsCallback_t listen = [](void *, cudaLogLevel, char *, size_t) { heard++; };
    cudaLogsCallbackHandle listener = nullptr;
    cudaLogIterator position = 0, again;
    auto fail = [] { CHECK_EQUAL(cuDeviceGet(nullptr, 0), CUDA_ERROR_INVALID_VALUE); };
    fail();
    OK(TWIN(LogsCurrent, &position, 0));
    char text[4000] = "", path[] = "/tmp/log XXXXXX";
    size_t size = sizeof text;
    OK(TWIN(LogsDumpToMemory, &(again = position), text, &size, 0));
    CHECK_EQUAL(size, 0);
    OK(TWIN(LogsRegisterCallback, listen, nullptr, &listener));
    heard = 0, fail();
    OK(TWIN(LogsUnregisterCallback, listener));
    int count = heard;
    fail();
    CHECK(count > 0 && heard == count);
    int file = mkstemp(path);
    OK(TWIN(LogsDumpToFile, &position, path, 0));
    CHECK(read(file, text, sizeof text - 1) > 0 && strstr(text, "cuDeviceGet"));
    unlink(path);
}

void an_event_can_stand_for_a_whole_context() {
    int *order = pinned();
    cudaStream_t first = new_stream(cudaStreamNonBlocking);
    cudaStream_t second = new_stream(cudaStreamNonBlocking);
    cudaEvent_t event = new_event();
    Gate gate(first);
    append<<<1, 1, 0, first>>>(order, 1);
    OK(cuCtxRecordEvent(current_context(), event));
    OK(cuCtxWaitEvent(current_context(), event));
    append<<<1, 1, 0, second>>>(order, 2);
    usleep(20000);
    CHECK_EQUAL(cudaEventQuery(event), cudaErrorNotReady);
    OK(cudaLaunchHostFunc(second, [](void *order) { usleep(20000), *(int *)order *= -1; }, order));
    gate.open();
    OK(cuCtxSynchronize());
    CHECK_EQUAL(*order, -12);
}

void functions_are_found_by_name_and_version() {
    void *function = nullptr, *own_stream = nullptr;
    CUdriverProcAddressQueryResult outcome;
    OK(cuGetProcAddress("cuMemAlloc", &function, 12000, 0, &outcome));
    CUdeviceptr pointer = 0;
    OK(((decltype(&cuMemAlloc))function)(&pointer, 4));
    OK(cuMemFree(pointer));
    OK(cuGetProcAddress("cuLaunchKernel", &function, 12000, 0, nullptr));
    OK(cuGetProcAddress("cuLaunchKernel", &own_stream, 12000, 2, nullptr));
    CHECK(function && own_stream && function != own_stream);
    OK(cuGetProcAddress("cuNothing", &function, 12000, 0, &outcome));
    CHECK(!function && outcome == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
    OK(cuGetProcAddress("cuLibraryLoadData", &function, 11080, 0, &outcome));
    CHECK(!function && outcome == CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
    int count = 0;
    OK(cudaGetDriverEntryPointByVersion("cuDeviceGetCount", &function, 12000, 0));
    OK(((decltype(&cuDeviceGetCount))function)(&count));
    OK(cudaGetDriverEntryPoint("cuDeviceGetCount", &own_stream, 0));
    CHECK(count > 0 && own_stream == function);
}

int main() {
    calls_need_cuInit_and_a_context();
    contexts_form_a_stack();
    the_primary_context_lasts_while_it_is_retained();
    the_driver_describes_the_device_that_the_runtime_does();
    FOR_BOTH_APIS {
        both_tell_attributes();
        both_keep_settings();
        failed_calls_are_logged();
    }
    an_event_can_stand_for_a_whole_context();
    functions_are_found_by_name_and_version();
}
