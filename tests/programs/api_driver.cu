// The driver API: contexts, modules and libraries, launches, memory, and looking functions up.
// nvcc: -lcuda
// stderr: ^zluda: cannot load device code from a module.*line 4
#include "api.h"
#include <cuda.h>
#include <string>
#include <unistd.h>

const char *PTX = R"(.version 7.0
.target sm_75
.address_size 64
.visible .global .align 4 .u32 bias = 100;
.visible .entry add_bias(.param .u8 small, .param .u64 target) {
    .reg .b32 %r<4>;
    .reg .b64 %rd<2>;
    ld.param.u8 %r1, [small];
    ld.param.u64 %rd1, [target];
    ld.global.u32 %r2, [bias];
    add.u32 %r3, %r1, %r2;
    st.u32 [%rd1], %r3;
    ret;
})";

int read(CUdeviceptr pointer) {
    int value;
    OK(cuMemcpyDtoH(&value, pointer, sizeof value));
    return value;
}

CUcontext current() {
    CUcontext context;
    OK(cuCtxGetCurrent(&context));
    return context;
}

CUcontext new_context() {
    CUcontext context;
    OK(cuCtxCreate(&context, nullptr, 0, 0));
    return context;
}

int add_bias(CUfunction function, char small) {
    CUdeviceptr target;
    OK(cuMemAlloc(&target, 4));
    void *arguments[] = {&small, &target};
    OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, arguments, nullptr));
    int result = read(target);
    OK(cuMemFree(target));
    return result;
}

void calls_need_cuInit_and_a_context() {
    int count;
    CUdeviceptr pointer;
    CHECK_EQUAL(cuDeviceGetCount(&count), CUDA_ERROR_NOT_INITIALIZED);
    CHECK_EQUAL(cuMemAlloc(&pointer, 4), CUDA_ERROR_NOT_INITIALIZED);
    OK(cuInit(0));
    CHECK_EQUAL(cuMemAlloc(&pointer, 4), CUDA_ERROR_INVALID_CONTEXT);
    CHECK(current() == nullptr);
    const char *name;
    OK(cuGetErrorName(CUDA_ERROR_INVALID_CONTEXT, &name));
    CHECK(!strcmp(name, "CUDA_ERROR_INVALID_CONTEXT"));
    CHECK_EQUAL(cuGetErrorString((CUresult)12345, &name), CUDA_ERROR_INVALID_VALUE);
}

void contexts_form_a_stack() {
    CUcontext first = new_context(), second = new_context(), popped;
    CHECK(current() == second);
    OK(cuCtxPopCurrent(&popped));
    CHECK(popped == second && current() == first);
    OK(cuCtxPushCurrent(second));
    OK(cuCtxDestroy(second));
    CHECK(current() == first);
    OK(cuCtxDestroy(first));
    CHECK_EQUAL(cuCtxPopCurrent(&popped), CUDA_ERROR_INVALID_CONTEXT);
}

void each_context_has_its_own_variables() {
    CUlibrary library;
    CUkernel kernel;
    CUdeviceptr bias;
    OK(cuLibraryLoadData(&library, PTX, nullptr, nullptr, 0, nullptr, nullptr, 0));
    OK(cuLibraryGetKernel(&kernel, library, "add_bias"));
    CUcontext first = new_context();
    OK(cuLibraryGetGlobal(&bias, nullptr, library, "bias"));
    OK(cuMemsetD32(bias, 500, 1));
    CHECK_EQUAL(add_bias((CUfunction)kernel, 1), 501);
    CUcontext second = new_context();
    CHECK_EQUAL(add_bias((CUfunction)kernel, 2), 102);
    OK(cuCtxDestroy(second));
    CHECK_EQUAL(add_bias((CUfunction)kernel, 3), 503);
    OK(cuLibraryUnload(library));
    OK(cuCtxDestroy(first));
}

void the_runtime_api_uses_the_primary_context() {
    unsigned flags;
    int active;
    CUcontext primary;
    OK(cuDevicePrimaryCtxGetState(0, &flags, &active));
    CHECK(!active);
    OK(cudaFree(nullptr));
    OK(cuDevicePrimaryCtxRetain(&primary, 0));
    CHECK(current() == primary);
    OK(cuDevicePrimaryCtxRelease(0));
    OK(cuDevicePrimaryCtxGetState(0, &flags, &active));
    CHECK(active);
    CUfunction function;
    OK(cudaGetFuncBySymbol(&function, (void *)store));
    int *target = pinned(), value = 6;
    void *arguments[] = {&target, &value};
    OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, arguments, nullptr));
    OK(cuCtxSynchronize());
    CHECK_EQUAL(*target, 6);
}

void modules_load_from_text_that_may_then_go() {
    CUmodule module;
    CUfunction function;
    std::string text = PTX;
    OK(cuModuleLoadData(&module, text.c_str()));
    text.assign(text.size(), '?');
    CHECK_EQUAL(cuModuleGetFunction(&function, module, "absent"), CUDA_ERROR_NOT_FOUND);
    OK(cuModuleGetFunction(&function, module, "add_bias"));
    CHECK_EQUAL(add_bias(function, 7), 107);

    struct { char small; int *target; } buffer = {8, pinned()};
    size_t size = sizeof buffer, offset;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &buffer, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, nullptr, extra));
    OK(cuStreamSynchronize(0));
    CHECK_EQUAL(*buffer.target, 108);
    CHECK_EQUAL(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, nullptr, nullptr), 1);
    CHECK_EQUAL(cuLaunchKernel(function, 0, 1, 1, 1, 1, 1, 0, 0, nullptr, extra), 1);
    OK(cuFuncGetParamInfo(function, 1, &offset, &size));
    CHECK(offset == 8 && size == 8);
    OK(cuModuleUnload(module));
}

void modules_load_from_files() {
    char path[] = "/tmp/module XXXXXX";
    int file = mkstemp(path);
    CHECK_EQUAL(write(file, PTX, strlen(PTX)), strlen(PTX));
    CUmodule module;
    CUfunction function;
    OK(cuModuleLoad(&module, path));
    unlink(path);
    OK(cuModuleGetFunction(&function, module, "add_bias"));
    CHECK_EQUAL(add_bias(function, 9), 109);
    CHECK_EQUAL(cuModuleLoad(&module, path), CUDA_ERROR_FILE_NOT_FOUND);
}

void units_are_linked_at_run_time() {
    std::string header = ".version 7.0\n.target sm_75\n.address_size 64\n", user = PTX;
    std::string owner = header + ".visible .global .align 4 .u32 bias = 200;\n";
    size_t start = user.find(".visible .global");
    user.replace(start, user.find(';') - start, ".extern .global .align 4 .u32 bias");
    CUlinkState link;
    OK(cuLinkCreate(0, nullptr, nullptr, &link));
    for (std::string *unit : {&user, &owner})
        OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, unit->data(), unit->size() + 1, "unit", 0, 0, 0));
    void *code;
    size_t size;
    CUmodule module;
    CUfunction function;
    OK(cuLinkComplete(link, &code, &size));
    OK(cuModuleLoadData(&module, code));
    OK(cuLinkDestroy(link));
    OK(cuModuleGetFunction(&function, module, "add_bias"));
    CHECK_EQUAL(add_bias(function, 1), 201);
}

void bad_ptx_is_explained_in_the_log() {
    char log[400] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)sizeof log};
    CUmodule module;
    const char *bad = ".version 7.0\n.target sm_75\n.address_size 64\nnonsense;\n";
    CHECK_EQUAL(cuModuleLoadDataEx(&module, bad, 2, options, values), CUDA_ERROR_INVALID_PTX);
    CHECK(strstr(log, "line 4"));
}

void fills_and_copies_know_their_element() {
    Array<unsigned short> array(24);
    CUdeviceptr start = (CUdeviceptr)array.device, base;
    OK(cuMemsetD32(start, 0x00010001, 12));
    OK(cuMemsetD2D16(start + 2, 16, 0x1234, 3, 2));
    CHECK_EACH(array, i < 16 && i % 8 >= 1 && i % 8 <= 3 ? 0x1234 : 1);
    CHECK_EQUAL(cuMemsetD32(start + 2, 0, 1), CUDA_ERROR_INVALID_VALUE);
    unsigned short corner[2][2] = {};
    CUDA_MEMCPY2D copy = {6, 1, CU_MEMORYTYPE_DEVICE, nullptr, start, nullptr, 16};
    copy.dstMemoryType = CU_MEMORYTYPE_HOST, copy.dstHost = corner, copy.dstPitch = 4;
    copy.WidthInBytes = 4, copy.Height = 2;
    OK(cuMemcpy2D(&copy));
    CHECK(corner[0][0] == 0x1234 && corner[0][1] == 1 && corner[1][0] == 1);
    size_t size;
    unsigned kind;
    OK(cuMemGetAddressRange(&base, &size, start + 10));
    OK(cuPointerGetAttribute(&kind, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, start));
    CHECK(base == start && size == 48 && kind == CU_MEMORYTYPE_DEVICE);
    CHECK_EQUAL(cuMemAlloc(&base, 0), CUDA_ERROR_INVALID_VALUE);
}

void functions_are_found_by_name_and_version() {
    void *function, *own_stream;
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
    CHECK(count > 0);
}

int main() {
    calls_need_cuInit_and_a_context();
    contexts_form_a_stack();
    each_context_has_its_own_variables();
    the_runtime_api_uses_the_primary_context();
    modules_load_from_text_that_may_then_go();
    modules_load_from_files();
    units_are_linked_at_run_time();
    bad_ptx_is_explained_in_the_log();
    fills_and_copies_know_their_element();
    functions_are_found_by_name_and_version();
}
