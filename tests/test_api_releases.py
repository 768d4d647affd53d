"""The functions of releases before and after CUDA 13.0, which tests/programs cannot call."""

from tests.support.commands import ZLUDA_RUN, assert_passed, run
from tests.support.toolkit import build, source_file

# nvcc 13 has no `texture<>`, so this registers variables as CUDA 11's nvcc registered those.
REFERENCES = r"""
#include "check.h"

extern "C" {
__device__ cudaTextureObject_t image;
__device__ cudaSurfaceObject_t canvas;
textureReference texture_on_host;
surfaceReference surface_on_host;
}

__global__ void fetch(float *out, int index) { *out = tex1Dfetch<float>(image, index); }
__global__ void sample(float *out, float x) { *out = tex2D<float>(image, x, .5f); }
__global__ void paint() { surf2Dwrite(7.f, canvas, 0, 0); }

int main() {
    Array<float> memory(256, [](size_t i) { return i; }), out(1);
    auto format = cudaCreateChannelDesc<float>();
    const textureReference *reference;
    size_t offset;
    OK(cudaGetTextureReference(&reference, &texture_on_host));
    OK(cudaBindTexture(nullptr, reference, memory.device + 128, &format));
    fetch<<<1, 1>>>(out.device, 3);
    CHECK(out.download()[0] == 131);
    OK(cudaBindTexture(&offset, reference, memory.device + 2, &format, 64));
    OK(cudaGetTextureAlignmentOffset(&offset, reference));
    fetch<<<1, 1>>>(out.device, offset / 4);
    CHECK(out.download()[0] == 2);
    OK(cudaBindTexture2D(nullptr, reference, memory.device, &format, 8, 1, 512));
    texture_on_host.filterMode = cudaFilterModeLinear;
    sample<<<1, 1>>>(out.device, 2);
    CHECK(out.download()[0] == 1.5f);

    cudaArray_t array;
    OK(cudaMallocArray(&array, &format, 4, 1, cudaArraySurfaceLoadStore));
    OK(cudaBindSurfaceToArray(&surface_on_host, array, &format));
    OK(cudaBindTextureToArray(reference, array, &format));
    paint<<<1, 1>>>();
    sample<<<1, 1>>>(out.device, .5f);
    CHECK(out.download()[0] == 7);
    OK(cudaUnbindTexture(reference));
    CHECK_EQUAL(cudaGetTextureAlignmentOffset(&offset, reference), cudaErrorInvalidTextureBinding);
}
"""
REGISTRATION = r"""
extern "C" {
extern char texture_on_host, surface_on_host;
void __cudaRegisterTexture(void **, void *, void *, const char *, int, int, int);
void __cudaRegisterSurface(void **, void *, void *, const char *, int, int);
void __real___cudaRegisterFatBinaryEnd(void **);
void __wrap___cudaRegisterFatBinaryEnd(void **fatbin) {
    __cudaRegisterTexture(fatbin, &texture_on_host, 0, "image", 2, 0, 0);
    __cudaRegisterSurface(fatbin, &surface_on_host, 0, "canvas", 2, 0);
    __real___cudaRegisterFatBinaryEnd(fatbin);
}
}
"""

NEWEST = r"""
#include "graphs.h"

template <class... Arguments> int newest(const char *name, Arguments... arguments) {
    void *function;
    OK(cuGetProcAddress(name, &function, 13050, 0, nullptr));
    return ((int (*)(Arguments...))function)(arguments...);
}

int main() {
    stream = new_stream(), number = pinned(), driver = true;
    cudaGraph_t graph = new_graph(), other = new_graph(), owner = nullptr;
    cudaGraphNode_t first = add_digit(graph, 1), second = add_digit(graph, 2, first), copy;
    CUgraphNodeParams parameters = {CU_GRAPH_NODE_TYPE_EMPTY};
    OK(newest("cuGraphNodeGetParams", second, &parameters));
    OK(newest("cuGraphAddNode", &copy, other, nullptr, nullptr, size_t(0), &parameters));
    OK(newest("cuGraphNodeSetParams", first, &parameters));
    CHECK(run(other) == 2 && run(graph) == 22);

    unsigned identities[3] = {}, local = 0;
    unsigned long long whole = 0;
    OK(newest("cuGraphGetId", graph, &identities[0]));
    OK(newest("cuGraphGetId", other, &identities[1]));
    OK(newest("cuGraphExecGetId", instantiate(graph), &identities[2]));
    OK(newest("cuGraphNodeGetLocalId", second, &local));
    OK(newest("cuGraphNodeGetToolsId", second, &whole));
    OK(newest("cuGraphNodeGetContainingGraph", second, &owner));
    CHECK(identities[0] != identities[1] && identities[2] && local == 1 && whole && owner == graph);

    int *target = on_device();
    CUmemcpyAttributes hints = {CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
    OK(newest("cuMemcpyWithAttributesAsync", target, number, size_t(4), &hints, stream));
    CHECK_EQUAL(fetch(target), 22);
}
"""


def test_cuda_11s_texture_and_surface_references_work():
    sources = source_file(REFERENCES), source_file(REGISTRATION, "registration.cpp")
    flags = ["-Xlinker", "--wrap=__cudaRegisterFatBinaryEnd"]
    assert_passed(run(ZLUDA_RUN, build(*sources, flags=flags, cuda=11)))


def test_functions_newer_than_the_headers_are_found_and_work():
    assert_passed(run(ZLUDA_RUN, build(source_file(NEWEST), flags=["-lcuda"])))
