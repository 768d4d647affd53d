// Prints what calls cost, one figure a line, for comparing two ways of running it.
// nvcc: -O2 -lcuda
#include "check.h"

#include <algorithm>
#include <chrono>
#include <cuda.h>
#include <vector>

__global__ void fill(int *out, int value) { out[threadIdx.x] = value; }

__device__ int variable;

const size_t LARGE = 256 << 20;
int *device, *other, *pinned, *pageable, number, value = 7;
void *arguments[] = {&device, &value};
cudaStream_t stream;
CUfunction function;

// The median microseconds of one call, over bursts that each start on an idle device. A slow call
// gets fewer and shorter ones.
template <class Call> void report(const char *name, int bursts, int calls, Call call) {
    std::vector<double> times;
    for (double total = 0; times.size() < bursts && (total < 3e5 || times.size() < 3);) {
        FINISH();
        auto begin = std::chrono::steady_clock::now();
        for (int i = 0; i < calls; i++) call();
        std::chrono::duration<double, std::micro> spent = std::chrono::steady_clock::now() - begin;
        times.push_back(spent.count() / calls);
        total += spent.count();
        if (spent.count() > 5e4) calls = calls / 4 + 1;
    }
    std::sort(times.begin(), times.end());
    printf("%s: %.4f\n", name, times[times.size() / 2]);
}

#define REPORT(name, ...) report(name, 31, 200, [&] { __VA_ARGS__; })
#define CALL(name, ...) REPORT(#name, OK(name(__VA_ARGS__)))

void questions() {
    CUcontext context;
    CUdeviceptr address;
    cudaPointerAttributes pointer;
    cudaFuncAttributes attributes;
    cudaStreamCaptureStatus status;
    cudaDeviceProp properties;
    size_t free, total;
    CALL(cudaGetDevice, &number);
    CALL(cudaSetDevice, 0);
    CALL(cudaDeviceGetAttribute, &number, cudaDevAttrMultiProcessorCount, 0);
    CALL(cudaGetDeviceProperties, &properties, 0);
    CALL(cuCtxGetCurrent, &context);
    REPORT("push and pop a context", OK(cuCtxPushCurrent(context)); OK(cuCtxPopCurrent(&context)));
    CALL(cudaStreamIsCapturing, stream, &status);
    CALL(cudaStreamGetCaptureInfo, stream, &status);
    CALL(cudaPointerGetAttributes, &pointer, device + 9);
    CALL(cuPointerGetAttribute, &address, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, (CUdeviceptr)device);
    CALL(cudaFuncSetAttribute, fill, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000);
    CALL(cudaFuncGetAttributes, &attributes, fill);
    CALL(cuFuncGetAttribute, &number, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);
    CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessor, &number, fill, 256, 0);
    CALL(cudaMemGetInfo, &free, &total);
}

void allocations() {
    void *pointer, *kept, *live[64] = {};
    auto size = [] { return 1 + scramble(number++) % 65536; };
    OK(cudaMalloc(&kept, 4));  // Without it, NVIDIA's driver gives its 2 MiB back at every free.
    REPORT("malloc and free, 256 bytes", OK(cudaMalloc(&pointer, 256)); OK(cudaFree(pointer)));
    REPORT("malloc and free, mixed sizes", void *&slot = live[scramble(~number) % 64];
           OK(cudaFree(slot)); OK(cudaMalloc(&slot, size())));
    REPORT("the same in a stream", OK(cudaMallocAsync(&pointer, size(), stream));
           OK(cudaFreeAsync(pointer, stream)));
    report("malloc and free, 16 MiB", 11, 20,
           [&] { cudaMalloc(&pointer, 16 << 20), cudaFree(pointer); });
    REPORT("16 MiB in a stream", OK(cudaMallocAsync(&pointer, 16 << 20, stream));
           OK(cudaFreeAsync(pointer, stream)));
    report("pinned, 256 bytes", 11, 50,
           [&] { cudaMallocHost(&pointer, 256), cudaFreeHost(pointer); });
    report("managed, 256 bytes", 11, 50,
           [&] { cudaMallocManaged(&pointer, 256), cudaFree(pointer); });
}

void launches() {
    auto launch = [&] { cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, 0, arguments, 0); };
    report("cuLaunchKernel", 301, 200, launch);
    report("<<<>>>", 301, 200, [&] { fill<<<1, 32>>>(device, 7); });
    cudaLaunchAttribute priority = {cudaLaunchAttributePriority};
    cudaLaunchConfig_t config = {1, 32, 0, stream, &priority, 1};
    CALL(cudaLaunchKernelExC, &config, (void *)fill, arguments);
    CALL(cudaLaunchCooperativeKernel, (void *)fill, 1, 32, arguments, 0, stream);
    REPORT("launch and wait", launch(), cudaDeviceSynchronize());
}

void ordering() {
    cudaEvent_t event, start;
    cudaStream_t made;
    float milliseconds;
    REPORT("create and destroy an event", OK(cudaEventCreate(&event)); OK(cudaEventDestroy(event)));
    REPORT("create and destroy a stream", OK(cudaStreamCreate(&made)); OK(cudaStreamDestroy(made)));
    OK(cudaEventCreate(&start));
    OK(cudaEventCreate(&event));
    OK(cudaEventRecord(start, stream));
    CALL(cudaEventRecord, event, stream);
    CALL(cudaEventQuery, event);
    CALL(cudaEventElapsedTime, &milliseconds, start, event);
    CALL(cudaStreamWaitEvent, 0, event);
    CALL(cudaLaunchHostFunc, stream, [](void *) {}, nullptr);
}

void graphs() {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable;
    cudaGraphExecUpdateResultInfo outcome;
    report("capture 100 launches", 11, 2, [&] {
        if (graph) OK(cudaGraphDestroy(graph));
        OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        for (int i = 0; i < 100; i++) fill<<<1, 32, 0, stream>>>(device, i);
        OK(cudaStreamEndCapture(stream, &graph));
    });
    report("instantiate them", 11, 1, [&] { OK(cudaGraphInstantiate(&executable, graph)); });
    auto replay = [&] { cudaGraphLaunch(executable, stream), cudaStreamSynchronize(stream); };
    report("replay them and wait", 11, 10, replay);
    report("update, replay and wait", 11, 2, [&] {
        OK(cudaGraphExecUpdate(executable, graph, &outcome));
        replay();
    });
}

void copies() {
    auto copy = [](void *target, void *source, size_t bytes) {
        return [=] { OK(cudaMemcpy(target, source, bytes, cudaMemcpyDefault)); };
    };
    report("4 bytes to the host", 31, 100, copy(pageable, device, 4));
    report("4 bytes to the device", 31, 100, copy(device, pageable, 4));
    CALL(cudaMemcpyAsync, device, pinned, 4, cudaMemcpyDefault, stream);
    CALL(cudaMemcpy2DAsync, device, 64, other, 64, 16, 4, cudaMemcpyDefault, stream);
    CALL(cudaMemcpyToSymbol, variable, &value, 4);
    CALL(cudaMemsetAsync, device, 0, 4, stream);
    CALL(cuMemsetD32Async, (CUdeviceptr)device, 0, 1, stream);
    report("256 MiB, the C library's memcpy", 7, 1, [] { memcpy(pinned, pageable, LARGE); });
    report("256 MiB, pinned to device", 11, 1, copy(device, pinned, LARGE));
    report("256 MiB, device to pinned", 11, 1, copy(pinned, device, LARGE));
    report("256 MiB, pageable to device", 7, 1, copy(device, pageable, LARGE));
    report("256 MiB, 10 times within the device", 5, 1, [&] {
        for (int i = 0; i < 10; i++) OK(cudaMemcpyAsync(other, device, LARGE, cudaMemcpyDefault));
        FINISH();
    });
}

int main() {
    pageable = (int *)memset(malloc(LARGE), 1, LARGE);
    OK(cudaMalloc(&device, LARGE));
    OK(cudaMalloc(&other, LARGE));
    OK(cudaMallocHost(&pinned, LARGE));
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    OK(cudaGetFuncBySymbol(&function, (void *)fill));
    questions();
    allocations();
    launches();
    ordering();
    graphs();
    copies();
}
