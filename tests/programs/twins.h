// Runs one text through both of CUDA's APIs. It is written in the runtime's types, and where the
// driver's function takes the same bits under other names, its arguments are cast.
#pragma once

#include "api.h"
#include <cuda.h>
#include <type_traits>

inline bool driver;

inline CUcontext current_context() {
    CUcontext context = nullptr;
    OK(cuCtxGetCurrent(&context));
    return context;
}

template <class To, class From> To cast(From value) {
    if constexpr (std::is_class_v<To>) return *(To *)&value;
    else return (To)value;
}

// Some of the driver's functions take a context as well.
template <class... Parameters, class... Arguments>
int call_driver(CUresult (*function)(Parameters...), Arguments... arguments) {
    if constexpr (sizeof...(Parameters) > sizeof...(Arguments))
        return call_driver(function, arguments..., current_context());
    else return function(cast<Parameters>(arguments)...);
}

#define DRIVER(name, ...) call_driver(cu##name, __VA_ARGS__)
#define EITHER(runtime_name, driver_name, ...)                                                    \
    (driver ? call_driver(cu##driver_name, __VA_ARGS__) : cuda##runtime_name(__VA_ARGS__))
#define TWIN(name, ...) EITHER(name, name, __VA_ARGS__)

// Tells a failed check's reader which API it was.
#define FOR_BOTH_APIS                                                                             \
    OK(cudaSetDevice(0));                                                                         \
    for (int api = 0; api < 2; api++)                                                             \
        if (driver = api, puts(driver ? "driver API" : "runtime API"), !fflush(stdout))

// What the API in use calls a kernel.
template <class Kernel> void *function_of(Kernel kernel) {
    cudaFunction_t function = nullptr;
    OK(cudaGetFuncBySymbol(&function, (void *)kernel));
    return driver ? (void *)function : (void *)kernel;
}

template <class T = int> T *on_device(size_t count = 1) {
    void *memory = nullptr;
    OK(EITHER(Malloc, MemAlloc, &memory, count * sizeof(T)));
    OK(EITHER(Memset, MemsetD8, memory, 0, count * sizeof(T)));
    FINISH();
    return (T *)memory;
}

inline cudaPointerAttributes attributes_of(const void *pointer) {
    cudaPointerAttributes attributes = {};
    OK(cudaPointerGetAttributes(&attributes, pointer));
    return attributes;
}

inline bool is_known(const void *pointer) { return attributes_of(pointer).type; }

const cudaMemLocation FIRST_DEVICE = {cudaMemLocationTypeDevice, 0};
