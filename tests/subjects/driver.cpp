// Runs PTX through the driver API: linked, or from the library that the argument names.
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define FAIL(...) (fprintf(stderr, __VA_ARGS__), exit(1))
#define OK(call) if (int error = (call)) FAIL("line %d: error %d\n", __LINE__, error)
#define NAME(function) #function
#ifdef LINKED
#define DRIVER(function) function
#else
#define DRIVER(function) ((decltype(&function))dlsym(library, NAME(function)))
#endif

static const char PTX[] = R"(
.version 7.0
.target sm_70
.address_size 64
.visible .entry made_at_run_time(.param .u64 place) {
    .reg .b64 %address;
    ld.param.u64 %address, [place];
    st.global.u32 [%address], 42;
    ret;
})";

// With a second argument, it waits for a line before it loads its module and after it has run.
int main(int count, char **words) {
    void *library = count > 1 ? dlopen(words[1], RTLD_NOW) : nullptr;
    if (count > 1 && !library) FAIL("%s", dlerror());
    auto pause = [&] { count > 2 && (puts("paused"), fflush(stdout), getchar()); };
    CUcontext context;
    CUmodule module;
    CUfunction kernel;
    CUdeviceptr place;
    void *arguments[] = {&place};
    int result = 0;
    OK(DRIVER(cuInit)(0));
    OK(DRIVER(cuDevicePrimaryCtxRetain)(&context, 0));
    OK(DRIVER(cuCtxSetCurrent)(context));
    pause();
    OK(DRIVER(cuModuleLoadData)(&module, PTX));
    OK(DRIVER(cuModuleGetFunction)(&kernel, module, "made_at_run_time"));
    OK(DRIVER(cuMemAlloc)(&place, sizeof result));
    OK(DRIVER(cuLaunchKernel)(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
    OK(DRIVER(cuMemcpyDtoH)(&result, place, sizeof result));
    printf("driver %d\n", result);
    pause();
}
