// Code that is loaded at run time: modules, libraries and links, their kernels, and every launch.
// nvcc: -lcuda
// stderr: ^zluda: cannot load device code from a module.*line 4
#include "twins.h"
#include <string>
#include <unistd.h>

const std::string HEADER = ".version 7.0\n.target sm_75\n.address_size 64\n";
const std::string BIAS = ".global .align 4 .u32 bias";
const std::string KERNELS = R"(
.visible .global .attribute(.managed) .align 4 .u32 seen_by_both = 5;
.visible .entry add_bias(.param .u8 small, .param .u64 target) {
    .reg .b32 %r<4>;
    .reg .b64 %rd<2>;
    ld.param.u8 %r1, [small];
    ld.param.u64 %rd1, [target];
    ld.global.u32 %r2, [bias];
    add.u32 %r3, %r1, %r2;
    st.u32 [%rd1], %r3;
    ret;
}
.visible .entry nothing() { ret; })";
const std::string PTX = HEADER + ".visible " + BIAS + " = 100;" + KERNELS;

struct File {
    char path[20] = "/tmp/module XXXXXX";

    explicit File(const std::string &text) {
        int file = mkstemp(path);
        CHECK_EQUAL(write(file, text.data(), text.size()), text.size());
        close(file);
    }
    ~File() { unlink(path); }
};

int add_bias(void *function, char small) {
    int *target = pinned();
    void *arguments[] = {&small, &target};
    if (driver) OK(DRIVER(LaunchKernel, function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments,
                          nullptr));
    else OK(cudaLaunchKernel(function, 1, 1, arguments, 0, 0));
    FINISH();
    return *target;
}

CUfunction function_in(CUmodule module) {
    CUfunction function = nullptr;
    OK(cuModuleGetFunction(&function, module, "add_bias"));
    return function;
}

void a_library_has_kernels_and_variables() {
    cudaLibrary_t library = nullptr;
    cudaKernel_t kernel = nullptr, all[2] = {};
    OK(TWIN(LibraryLoadFromFile, &library, File(PTX).path, nullptr, nullptr, 0, nullptr,
            nullptr, 0));
    unsigned count = 0;
    OK(TWIN(LibraryGetKernelCount, &count, library));
    OK(TWIN(LibraryEnumerateKernels, all, 2, library));
    FAILS(TWIN(LibraryGetKernel, &kernel, library, "absent"), cudaErrorSymbolNotFound);
    OK(TWIN(LibraryGetKernel, &kernel, library, "add_bias"));
    CHECK(count == 2 && (all[0] == kernel) != (all[1] == kernel));
    void *bias = nullptr, *managed = nullptr;
    size_t size = 0;
    OK(TWIN(LibraryGetManaged, &managed, nullptr, library, "seen_by_both"));
    OK(TWIN(LibraryGetGlobal, &bias, &size, library, "bias"));
    CHECK(size == 4 && *(int *)managed == 5 && add_bias(kernel, 1) == 101);
    OK(TWIN(LibraryUnload, library));
    CHECK(!is_known(bias));
}

void each_context_has_its_own_variables() {
    cudaLibrary_t library = nullptr;
    cudaKernel_t kernel = nullptr;
    CUdeviceptr bias = 0;
    OK(TWIN(LibraryLoadData, &library, PTX.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
    OK(cuLibraryGetKernel(&kernel, library, "add_bias"));
    OK(cuLibraryGetGlobal(&bias, nullptr, library, "bias"));
    OK(cuMemsetD32(bias, 500, 1));
    CHECK_EQUAL(add_bias(kernel, 1), 501);
    CUcontext other = nullptr;
    OK(cuCtxCreate(&other, nullptr, 0, 0));
    CHECK_EQUAL(add_bias(kernel, 2), 102);
    OK(cuCtxDestroy(other));
    CHECK_EQUAL(add_bias(kernel, 3), 503);
}

void a_kernel_is_a_function_in_each_context() {
    CUlibrary library = nullptr, own_library = nullptr;
    CUkernel kernel = nullptr;
    CUmodule module = nullptr, own_module = nullptr;
    CUfunction function = nullptr;
    OK(cuLibraryLoadData(&library, PTX.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
    OK(cuLibraryGetKernel(&kernel, library, "add_bias"));
    OK(cuLibraryGetModule(&module, library));
    OK(cuKernelGetFunction(&function, kernel));
    OK(cuKernelGetLibrary(&own_library, kernel));
    OK(cuFuncGetModule(&own_module, function));
    CHECK(own_library == library && own_module == module && function == function_in(module));
    const char *name = "";
    size_t offset = 0, size = 0;
    OK(cuKernelGetName(&name, kernel));
    OK(cuKernelGetParamInfo(kernel, 1, &offset, &size));
    CHECK(!strcmp(name, "add_bias") && offset == 8 && size == 8);
    auto limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    int bytes = 0;
    OK(cuKernelSetAttribute(limit, 50000, kernel, 0));
    OK(cuKernelGetAttribute(&bytes, limit, kernel, 0));
    CHECK_EQUAL(bytes, 50000);
    OK(cudaGetKernel(&kernel, store));
    OK(cudaKernelSetAttributeForDevice(kernel, (cudaFuncAttribute)limit, 51000, 0));
    OK(cuKernelGetAttribute(&bytes, limit, kernel, 0));
    CHECK_EQUAL(bytes, 51000);
    OK(cuKernelSetCacheConfig(kernel, CU_FUNC_CACHE_PREFER_L1, 0));
}

void modules_load_from_text_that_may_then_go() {
    CUmodule module = nullptr;
    CUfunction function, all[2] = {};
    std::string text = PTX;
    OK(cuModuleLoadData(&module, text.c_str()));
    text.assign(text.size(), '?');
    FAILS(cuModuleGetFunction(&function, module, "absent"), CUDA_ERROR_NOT_FOUND);
    unsigned count = 0;
    OK(cuModuleGetFunctionCount(&count, module));
    OK(cuModuleEnumerateFunctions(all, 2, module));
    auto state = CU_FUNCTION_LOADING_STATE_UNLOADED;
    auto mode = CU_MODULE_EAGER_LOADING;
    OK(cuFuncLoad(all[0]));
    OK(cuFuncIsLoaded(&state, all[0]));
    OK(cuModuleGetLoadingMode(&mode));
    CHECK(count == 2 && state == CU_FUNCTION_LOADING_STATE_LOADED &&
          mode == CU_MODULE_LAZY_LOADING);
    CHECK_EQUAL(add_bias(function = function_in(module), 7), 107);

    struct { char small; int *target; } buffer = {8, pinned()};
    size_t size = sizeof buffer;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &buffer, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, nullptr, extra));
    FINISH();
    CHECK_EQUAL(*buffer.target, 108);
    FAILS(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, nullptr, nullptr), 1);
    FAILS(cuLaunchKernel(function, 0, 1, 1, 1, 1, 1, 0, 0, nullptr, extra), 1);
    int *bias = nullptr;
    OK(DRIVER(ModuleGetGlobal, &bias, nullptr, module, "bias"));
    CHECK_EQUAL(fetch(bias), 100);
    OK(cuModuleUnload(module));
    CHECK(!is_known(bias));
}

void modules_load_in_other_ways() {
    CUmodule modules[3] = {};
    OK(cuModuleLoad(&modules[0], File(PTX).path));
    OK(cuModuleLoadDataEx(&modules[1], PTX.c_str(), 0, nullptr, nullptr));
    OK(cuModuleLoadFatBinary(&modules[2], PTX.c_str()));
    for (CUmodule module : modules) CHECK_EQUAL(add_bias(function_in(module), 9), 109);
    FAILS(cuModuleLoad(modules, "/absent/module"), CUDA_ERROR_FILE_NOT_FOUND);
}

void units_are_linked_at_run_time() {
    std::string user = HEADER + ".extern " + BIAS + ";" + KERNELS;
    File owner(HEADER + ".visible " + BIAS + " = 200;");
    CUlinkState link = nullptr;
    OK(cuLinkCreate(0, nullptr, nullptr, &link));
    OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, user.data(), user.size() + 1, "user", 0, 0, 0));
    OK(cuLinkAddFile(link, CU_JIT_INPUT_PTX, owner.path, 0, nullptr, nullptr));
    void *code = nullptr;
    size_t size;
    CUmodule module = nullptr;
    OK(cuLinkComplete(link, &code, &size));
    OK(cuModuleLoadData(&module, code));
    OK(cuLinkDestroy(link));
    CHECK_EQUAL(add_bias(function_in(module), 1), 201);
}

void bad_ptx_is_explained_in_the_log() {
    char log[400] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)sizeof log};
    CUmodule module;
    std::string bad = HEADER + "nonsense;\n";
    CHECK_EQUAL(cuModuleLoadDataEx(&module, bad.c_str(), 2, options, values),
                CUDA_ERROR_INVALID_PTX);
    CHECK(strstr(log, "line 4"));
}

void both_describe_a_function() {
    const void *function = function_of(append);
    const char *name = "";
    size_t offset = 0, size = 0;
    OK(TWIN(FuncGetName, &name, function));
    OK(TWIN(FuncGetParamInfo, function, 1, &offset, &size));
    CHECK(!strcmp(name, "_Z6appendPii") && offset == 8 && size == 4);
    FAILS(TWIN(FuncGetParamInfo, function, 2, &offset, &size), cudaErrorInvalidValue);
    OK(TWIN(FuncSetCacheConfig, function, cudaFuncCachePreferL1));
    auto limit = cudaFuncAttributeMaxDynamicSharedMemorySize;
    OK(TWIN(FuncSetAttribute, function, limit, 60000 + driver));
    int bytes = 0, blocks = 0, same = 0;
    cudaFunction_t own = nullptr;
    OK(cudaGetFuncBySymbol(&own, (void *)append));
    OK(DRIVER(FuncGetAttribute, &bytes, limit, own));
    CHECK_EQUAL(bytes, 60000 + driver);

    cudaDeviceProp device;
    OK(cudaGetDeviceProperties(&device, 0));
    OK(TWIN(OccupancyMaxActiveBlocksPerMultiprocessorWithFlags, &same, function, 256, (size_t)0,
            0u));
    OK(TWIN(OccupancyMaxActiveBlocksPerMultiprocessor, &blocks, function, 256, (size_t)0));
    CHECK(blocks == device.maxThreadsPerMultiProcessor / 256 && same == blocks);
    cudaLaunchAttribute single = {cudaLaunchAttributeClusterDimension};
    single.val.clusterDim = {1, 1, 1};
    const cudaLaunchConfig_t config = {1, 256, 0, nullptr, &single, 1};
    int clusters = 0, largest = 0;
    OK(TWIN(OccupancyMaxActiveClusters, &clusters, function, &config));
    OK(TWIN(OccupancyMaxPotentialClusterSize, &largest, function, &config));
    CHECK(clusters > 0 && clusters <= blocks * device.multiProcessorCount && largest > 0);
    OK(TWIN(OccupancyAvailableDynamicSMemPerBlock, &(size = 0), function, 4, 256));
    CHECK(size > 0 && size <= device.sharedMemPerMultiprocessor);
}

// Each launch adds its size, and its last parameters, to the total.
__global__ void measure(int *total, int whole, float half) {
    unsigned shared;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(shared));
    atomicAdd(total, threadIdx.x + threadIdx.y + blockIdx.x + blockIdx.y
              ? 1 : shared + whole + 2 * half);
}

void the_driver_has_other_ways_to_launch() {
    auto function = (CUfunction)function_of(measure);
    int *total = on_device(), whole = 1000, grid = 0, block = 0, same = 0;
    float half = 5000.5;
    auto take = [&] {
        FINISH();
        int value = fetch(total);
        OK(cudaMemset(total, 0, 4));
        return value;
    };
    void *arguments[] = {&total, &whole, &half};
    CUlaunchConfig config = {2, 1, 1, 3, 1, 1, 400};
    OK(cuLaunchKernelEx(&config, function, arguments, nullptr));
    CHECK_EQUAL(take(), 11406);
    OK(cuOccupancyMaxPotentialBlockSize(&grid, &block, function, nullptr, 0, 128));
    OK(cuOccupancyMaxPotentialBlockSizeWithFlags(&same, &block, function, nullptr, 0, 128, 0));
    OK(cuLaunchCooperativeKernel(function, grid, 1, 1, block, 1, 1, 0, 0, arguments));
    CHECK(block == 128 && same == grid && take() == 11000 + grid * block);
    FAILS(cuLaunchCooperativeKernel(function, grid + 1, 1, 1, block, 1, 1, 0, 0, arguments), 720);

    OK(cuFuncSetBlockShape(function, 2, 2, 1));
    OK(cuFuncSetSharedSize(function, 800));
    OK(cuParamSetv(function, 0, &total, 8));
    OK(cuParamSeti(function, 8, 2000));
    OK(cuParamSetf(function, 12, 10000.5));
    OK(cuParamSetSize(function, 16));
    OK(cuLaunch(function));
    CHECK_EQUAL(take(), 22804);
    OK(cuLaunchGrid(function, 3, 2));
    CHECK_EQUAL(take(), 22824);
    OK(cuLaunchGridAsync(function, 2, 1, new_stream()));
    CHECK_EQUAL(take(), 22808);
}

int main() {
    FOR_BOTH_APIS {
        a_library_has_kernels_and_variables();
        each_context_has_its_own_variables();
        both_describe_a_function();
    }
    a_kernel_is_a_function_in_each_context();
    modules_load_from_text_that_may_then_go();
    modules_load_in_other_ways();
    units_are_linked_at_run_time();
    bad_ptx_is_explained_in_the_log();
    the_driver_has_other_ways_to_launch();
}
