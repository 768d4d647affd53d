// Asks NVRTC and nvJitLink for machine code in every way, and runs what they give.
//
//   compilers make FOLDER ARCHITECTURE [CUDADEVRT OBJECT LIBRARY]    writes the images
//   compilers link IMAGE OBJECT LIBRARY...                           writes one, with cuLink
//   compilers run IMAGE...                                           prints what each computes
#include <cuda.h>
#include <nvrtc.h>
#ifndef WITHOUT_NVJITLINK
#include <nvJitLink.h>
#endif

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

#define REQUIRE(condition) \
    if (!(condition)) fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)

using Options = std::vector<const char*>;

// Each kernel leaves 42 in `out[0]`.
const char* WHOLE = R"(extern "C" __global__ void kernel(int* out) { *out = 42; })";
const char* CALLER = R"(
    __device__ int base = 12;
    __device__ int ten() { return 10; }
    __device__ int triple_plus_base(int);
    extern "C" __global__ void kernel(int* out) { *out = triple_plus_base(ten()); })";
const char* CALLEE = R"(
    extern __device__ int base;
    __device__ int triple_plus_base(int x) { return 3 * x + base; })";
const char* GRID = R"(
    extern "C" __global__ void kernel(volatile int* out) {
        for (int round = 0; round < 42; round++) {
            if (blockIdx.x == round % 2 && threadIdx.x == round) *out = *out == round ? round + 1 : -1;
            cudaCGSynchronize(cudaCGGetIntrinsicHandle(cudaCGScopeGrid), 0);
        }
    })";

template <class Handle, class Size, class Content>
std::string fetch(Handle handle, Size ask_size, Content ask_content) {
    size_t size = 0;
    REQUIRE(!ask_size(handle, &size));
    std::string content(size, '\0');
    REQUIRE(!size || !ask_content(handle, &content[0]));
    return content;
}

template <class Size, class Content>
std::string compile(const char* source, Options options, Size ask_size, Content ask_content) {
    nvrtcProgram program;
    REQUIRE(!nvrtcCreateProgram(&program, source, "unit.cu", 0, nullptr, nullptr));
    bool failed = nvrtcCompileProgram(program, options.size(), options.data());
    std::string output = failed ? fetch(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog)
                                : fetch(program, ask_size, ask_content);
    REQUIRE(!nvrtcDestroyProgram(&program));
    return output;
}

std::string cubin(const char* source, Options options) {
    return compile(source, options, nvrtcGetCUBINSize, nvrtcGetCUBIN);
}

#ifndef WITHOUT_NVJITLINK
struct Input {
    nvJitLinkInputType type;
    std::string data, path;
};

// Gives the log if it fails.
std::string link(Options options, std::vector<Input> inputs) {
    nvJitLinkHandle handle;
    REQUIRE(!nvJitLinkCreate(&handle, options.size(), options.data()));
    for (auto& [type, data, path] : inputs) {
        REQUIRE(path.empty() ? !nvJitLinkAddData(handle, type, data.data(), data.size(), "unit")
                             : !nvJitLinkAddFile(handle, type, path.c_str()));
    }
    std::string output = nvJitLinkComplete(handle)
        ? fetch(handle, nvJitLinkGetErrorLogSize, nvJitLinkGetErrorLog)
        : fetch(handle, nvJitLinkGetLinkedCubinSize, nvJitLinkGetLinkedCubin);
#ifdef WITH_LINKED_LTO
    if (inputs.size() == 2 && inputs[0].type == NVJITLINK_INPUT_LTOIR && inputs[1].type == inputs[0].type)
        REQUIRE(!fetch(handle, nvJitLinkGetLinkedLTOIRSize, nvJitLinkGetLinkedLTOIR).empty());
#endif
    REQUIRE(!nvJitLinkDestroy(&handle));
    return output;
}
#endif

void make(std::string folder, std::string number, char** files) {
    auto save = [&](const char* name, std::string image) {
        std::ofstream(folder + "/" + name) << image;
    };
    std::string name = "sm_" + number, flag = "-arch=" + name, ptx_flag = "-arch=compute_" + number;
    const char* arch = flag.c_str();
    save("compiled", cubin(WHOLE, {arch}));
    save("compiled-with-long-option", cubin(WHOLE, {"--gpu-architecture", name.c_str()}));
    REQUIRE(cubin(WHOLE, {ptx_flag.c_str()}).empty());
    REQUIRE(cubin("nonsense", {arch}).find("unit.cu(1): error") != std::string::npos);
#ifndef WITHOUT_NVJITLINK
    auto as_lto = [&](const char* source) -> Input {
        Options options = {arch, "-rdc=true", "-dlto"};
        return {NVJITLINK_INPUT_LTOIR, compile(source, options, nvrtcGetLTOIRSize, nvrtcGetLTOIR)};
    };
    auto as_ptx = [&](const char* source) -> Input {
        return {NVJITLINK_INPUT_PTX, compile(source, {arch, "-rdc=true"}, nvrtcGetPTXSize, nvrtcGetPTX)};
    };
    auto as_cubin = [&](const char* source) -> Input {
        return {NVJITLINK_INPUT_CUBIN, cubin(source, {arch, "-rdc=true"})};
    };
    Input caller = as_lto(CALLER);
    save("lto", link({arch, "-lto"}, {caller, as_lto(CALLEE)}));
    save("lto-calls-ptx", link({arch, "-lto"}, {caller, as_ptx(CALLEE)}));
    save("ptx-calls-lto", link({arch, "-lto"}, {as_ptx(CALLER), as_lto(CALLEE)}));
    save("cubins", link({arch}, {as_cubin(CALLER), as_cubin(CALLEE)}));
    REQUIRE(link({arch, "-lto"}, {caller}).find("Unresolved extern") != std::string::npos);
    if (!files[0]) return;
    save("cudadevrt", link({arch, "-lto"}, {as_lto(GRID), {NVJITLINK_INPUT_LIBRARY, "", files[0]}}));
    save("object", link({arch}, {{NVJITLINK_INPUT_OBJECT, "", files[1]}, as_ptx(CALLEE)}));
    save("library", link({arch, "-lto"}, {caller, {NVJITLINK_INPUT_LIBRARY, "", files[2]}}));
#endif
}

void link_by_driver(char** paths) {
    CUlinkState state;
    void* image;
    size_t size;
    REQUIRE(!cuLinkCreate(0, nullptr, nullptr, &state));
    for (int index = 1; paths[index]; index++) {
        CUjitInputType type = index == 1 ? CU_JIT_INPUT_OBJECT : CU_JIT_INPUT_LIBRARY;
        REQUIRE(!cuLinkAddFile(state, type, paths[index], 0, nullptr, nullptr));
    }
    REQUIRE(!cuLinkComplete(state, &image, &size));
    std::ofstream(paths[0]).write((char*)image, size);
    REQUIRE(!cuLinkDestroy(state));
}

void run(const char* path) {
    CUmodule module;
    CUfunction kernel;
    CUdeviceptr out;
    int value = 0;
    void* arguments[] = {&out};
    std::string image{std::istreambuf_iterator<char>(std::ifstream(path).rdbuf()), {}};
    CUresult result = cuModuleLoadData(&module, image.data());
    if (!result) result = cuModuleGetFunction(&kernel, module, "kernel");
    REQUIRE(!cuMemAlloc(&out, 4) && !cuMemsetD32(out, 0, 1));
    if (!result) result = cuLaunchCooperativeKernel(kernel, 2, 1, 1, 64, 1, 1, 0, nullptr, arguments);
    if (!result) result = cuMemcpyDtoH(&value, out, 4);
    printf("%s: status %d, value %d\n", path, result, value);
}

int main(int count, char** words) {
    if (std::string(words[1]) == "make") return make(words[2], words[3], words + 4), 0;
    CUcontext context;
    REQUIRE(!cuInit(0) && !cuDevicePrimaryCtxRetain(&context, 0) && !cuCtxSetCurrent(context));
    if (std::string(words[1]) == "link") return link_by_driver(words + 2), 0;
    for (int index = 2; index < count; index++) run(words[index]);
}
