// Arrays and texture objects in both APIs: copies, descriptions, and what is refused.
// nvcc: -lcuda
#include "textures.h"
#include "twins.h"

const auto UP = cudaMemcpyHostToDevice, DOWN = cudaMemcpyDeviceToHost;
int numbers[64];

void check_copies() {
    cudaArray_t first = filled_array(numbers, {4, 4, 0}).res.array.array;
    cudaArray_t second = new_array<int>({8, 2, 0});
    cudaStream_t stream = new_stream();
    int seen[64] = {};
    OK(cudaMemcpy2DToArrayAsync(first, 4, 1, numbers + 40, 32, 8, 2, UP, stream));
    OK(cudaMemcpy2DArrayToArray(second, 16, 0, first, 0, 1, 16, 2));
    OK(cudaMemcpy2DFromArray(seen, 12, second, 16, 0, 12, 2, DOWN));
    int rectangle[] = {4, 40, 41, 8, 48, 49};
    CHECK(!memcmp(seen, rectangle, sizeof rectangle));
    OK(cudaMemcpyToArray(first, 8, 2, numbers + 20, 16, UP));
    OK(cudaMemcpyFromArray(seen, first, 4, 2, 24, DOWN));
    int run[] = {48, 20, 21, 22, 23, 14};
    CHECK(!memcmp(seen, run, sizeof run));

    cudaMemcpy3DParms box = {filled_array(numbers, {4, 4, 4}).res.array.array, {1, 2, 1}};
    box.dstPtr = {seen, 8, 0, 1}, box.extent = {2, 1, 2}, box.kind = DOWN;
    OK(cudaMemcpy3D(&box));
    CHECK(seen[0] == 25 && seen[1] == 26 && seen[2] == 41 && seen[3] == 42);
    box.srcPos.x = 3;
    REFUSED(cudaMemcpy3D(&box), cudaErrorInvalidValue);

    REFUSED(cudaMemcpy2DToArray(first, 0, 0, numbers, 32, 32, 1, UP), cudaErrorInvalidValue);
    REFUSED(cudaMemcpy2DToArray(first, 0, 0, numbers, 8, 16, 2, UP), cudaErrorInvalidPitchValue);
    REFUSED(cudaMemcpyToArray(first, 4, 0, numbers, 64, UP), cudaErrorInvalidValue);
    REFUSED(cudaMemcpy2DToArray(first, 0, 0, numbers, 16, 16, 2, DOWN),
            cudaErrorInvalidMemcpyDirection);
    OK(cudaFreeArray(first));
    OK(cudaFreeArray(nullptr));
}

void check_refusals() {
    cudaArray_t array;
    auto floats = cudaCreateChannelDesc<float>();
    auto three = cudaCreateChannelDesc(8, 8, 8, 0, cudaChannelFormatKindUnsigned);
    REFUSED(cudaMallocArray(&array, &three, 4, 4), cudaErrorInvalidChannelDescriptor);
    REFUSED(cudaMallocArray(&array, &floats, 0, 4), cudaErrorInvalidValue);
    REFUSED(cudaMalloc3DArray(&array, &floats, {4, 5, 6}, cudaArrayCubemap), cudaErrorInvalidValue);
    cudaDeviceProp device;
    OK(cudaGetDeviceProperties(&device, 0));
    OK(cudaMallocArray(&array, &floats, device.maxTexture2D[0], 1));
    REFUSED(cudaMallocArray(&array, &floats, device.maxTexture2D[0] + 1, 1), cudaErrorInvalidValue);

    auto create = [](cudaResourceDesc resource, cudaTextureDesc settings) {
        cudaTextureObject_t texture;
        return cudaCreateTextureObject(&texture, &resource, &settings, nullptr);
    };
    Array<int> memory(256);
    auto integers = linear_memory(memory.device, 16);
    auto as_fractions = sampling();
    as_fractions.readMode = cudaReadModeNormalizedFloat;
    REFUSED(create(integers, sampling(cudaFilterModeLinear)), cudaErrorInvalidFilterSetting);
    REFUSED(create(integers, as_fractions), cudaErrorInvalidNormSetting);
    REFUSED(create(linear_memory(memory.device + 8, 16), sampling()), cudaErrorInvalidValue);
    REFUSED(create(resource_of(nullptr), sampling()), cudaErrorInvalidResourceHandle);
}

__global__ void sample(cudaTextureObject_t texture, float *out) {
    *out = tex2D<float>(texture, -.125f, .75f);
}

void check_driver() {
    unsigned char bytes[] = {1, 2, 3, 4, 5, 6, 7, 51};
    CUDA_ARRAY_DESCRIPTOR shape = {4, 2, CU_AD_FORMAT_UNSIGNED_INT8, 1};
    CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_ARRAY};
    CUarray &array = resource.res.array.hArray;
    OK(cuArrayCreate(&array, &shape));
    CUDA_MEMCPY2D copy = {};
    copy.srcMemoryType = CU_MEMORYTYPE_HOST, copy.srcHost = bytes, copy.srcPitch = 4;
    copy.dstMemoryType = CU_MEMORYTYPE_ARRAY, copy.dstArray = array;
    copy.WidthInBytes = 4, copy.Height = 2;
    OK(cuMemcpy2D(&copy));
    CUDA_TEXTURE_DESC settings = {};
    settings.flags = CU_TRSF_NORMALIZED_COORDINATES;
    CUtexObject texture;
    OK(cuTexObjectCreate(&texture, &resource, &settings, nullptr));
    Array<float> out(1);
    sample<<<1, 1>>>(texture, out.device);
    CHECK_CLOSE(out.download()[0], .2f, 0);

    CUDA_ARRAY3D_DESCRIPTOR whole = {};
    OK(cuArray3DGetDescriptor(&whole, array));
    CHECK(whole.Height == 2 && whole.Depth == 0 && whole.Format == CU_AD_FORMAT_UNSIGNED_INT8);
    cudaTextureDesc seen;
    OK(cudaGetTextureObjectTextureDesc(&seen, texture));
    CHECK(seen.normalizedCoords && seen.readMode == cudaReadModeNormalizedFloat);
    CUDA_TEXTURE_DESC kept = {};
    OK(cuTexObjectGetTextureDesc(&kept, texture));
    CHECK_EQUAL(kept.flags, CU_TRSF_NORMALIZED_COORDINATES);
    shape = {};
    OK(cuArrayGetDescriptor(&shape, array));
    CHECK(shape.Width == 4 && shape.Height == 2 && shape.NumChannels == 1);
    OK(cuTexObjectDestroy(texture));
    OK(cuArrayDestroy(array));

    texture = new_texture(linear_memory(out.device, 1));
    cudaResourceDesc memory = {};
    OK(cudaGetTextureObjectResourceDesc(&memory, texture));
    CHECK(memory.res.linear.devPtr == out.device);
    OK(cuTexObjectGetResourceDesc(&resource, texture));
    CHECK(resource.res.linear.format == CU_AD_FORMAT_FLOAT && resource.res.linear.sizeInBytes == 4);
}

// Each call passes four numbers on, one place further.
void check_copies_of_lines() {
    cudaArray_t first = new_array<int>({16, 0, 0}), second = new_array<int>({16, 0, 0});
    cudaStream_t stream = new_stream();
    int *device = on_device(4), *host = pinned(16);
    OK(DRIVER(MemcpyHtoA, first, 0, numbers + 1, 16));
    OK(DRIVER(MemcpyAtoA, second, 4, first, 0, 16));
    OK(DRIVER(MemcpyAtoD, device, second, 4, 16));
    OK(DRIVER(MemcpyDtoA, first, 16, device, 16));
    OK(DRIVER(MemcpyAtoH, host, first, 16, 16));
    OK(DRIVER(MemcpyHtoAAsync, second, 32, host, 16, stream));
    OK(DRIVER(MemcpyAtoHAsync, host + 4, second, 32, 16, stream));
    OK(cudaMemcpyToArrayAsync(first, 32, 0, host + 4, 16, UP, stream));
    OK(cudaMemcpyArrayToArray(second, 48, 0, first, 32, 0, 16));
    OK(cudaMemcpyFromArrayAsync(host + 8, second, 48, 0, 16, DOWN, stream));
    OK(cudaMemcpy2DToArray(first, 48, 0, host + 8, 16, 16, 1, UP));
    OK(cudaMemcpy2DFromArrayAsync(host + 12, 16, first, 48, 0, 16, 1, DOWN, stream));
    FINISH();
    CHECK(!memcmp(host + 12, numbers + 1, 16));
}

__global__ void write_surface(cudaSurfaceObject_t surface) { surf2Dwrite(7, surface, 4, 0); }

void check_levels_and_surfaces() {
    auto format = cudaCreateChannelDesc<int>(), seen = cudaCreateChannelDesc<char>();
    cudaMipmappedArray_t levels = nullptr;
    cudaArray_t level = nullptr, plain = nullptr;
    CUDA_ARRAY3D_DESCRIPTOR shape =
        {4, 2, 0, CU_AD_FORMAT_SIGNED_INT32, 1, CUDA_ARRAY3D_SURFACE_LDST};
    if (driver) OK(DRIVER(MipmappedArrayCreate, &levels, &shape, 2));
    else OK(cudaMallocMipmappedArray(&levels, &format, {4, 2, 0}, 2, shape.Flags));
    if (driver) OK(DRIVER(Array3DCreate, &plain, &shape));
    else OK(cudaMallocArray(&plain, &format, 4, 2, shape.Flags));
    FAILS(EITHER(GetMipmappedArrayLevel, MipmappedArrayGetLevel, &level, levels, 2), 1);
    OK(EITHER(GetMipmappedArrayLevel, MipmappedArrayGetLevel, &level, levels, 1));
    OK(cudaGetChannelDesc(&seen, plain));
    cudaResourceDesc resource = resource_of(level), kept = {};
    cudaSurfaceObject_t surface = 0;
    OK(EITHER(CreateSurfaceObject, SurfObjectCreate, &surface, &resource));
    OK(EITHER(GetSurfaceObjectResourceDesc, SurfObjectGetResourceDesc, &kept, surface));
    write_surface<<<1, 1>>>(surface);
    int texels[2] = {};
    copy_all(level, texels, DOWN);
    CHECK(seen.x == 32 && kept.res.array.array == level && texels[1] == 7);
    OK(EITHER(DestroySurfaceObject, SurfObjectDestroy, surface));
    OK(EITHER(FreeMipmappedArray, MipmappedArrayDestroy, levels));

    size_t width = 0;
    if (driver) OK(cuDeviceGetTexture1DLinearMaxWidth(&width, shape.Format, 1, 0));
    else OK(cudaDeviceGetTexture1DLinearMaxWidth(&width, &format, 0));
    CHECK(width >= 1 << 27);
}

int main() {
    for (int i = 0; i < 64; i++) numbers[i] = i;
    check_copies();
    check_refusals();
    check_driver();
    check_copies_of_lines();
    FOR_BOTH_APIS check_levels_and_surfaces();
    OK(cudaDeviceReset());
}
