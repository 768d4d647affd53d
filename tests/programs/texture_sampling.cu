// Addressing and filtering in every geometry. Texels are small integers and weights are exact, so
// the results are too.
#include "textures.h"
#include <algorithm>

const int W = 8, H = 4, D = 12, COUNT = 512;
const float BORDER = 300;
float texels[D * H * W];

float texel(int x, int y, int z = 0) { return texels[(z * H + y) * W + x]; }

// In texels, a multiple of a quarter from well before the texture to well after it.
__host__ __device__ float coordinate(int i, int axis, int size) {
    return int(scramble(3 * i + axis) % (20 * size)) / 4.f - 2 * size;
}

int address(int index, int size, cudaTextureAddressMode mode) {
    int twice = (index % (2 * size) + 2 * size) % (2 * size);
    if (mode == cudaAddressModeWrap) return twice % size;
    if (mode == cudaAddressModeMirror) return std::min(twice, 2 * size - 1 - twice);
    if (mode == cudaAddressModeClamp) return std::clamp(index, 0, size - 1);
    return 0 <= index && index < size ? index : -1;
}

float expected(int i, int dimensions, cudaTextureDesc settings, int layer = 0) {
    const int sizes[] = {W, H, 4};
    float sum = 0;
    for (int corner = 0; corner < 1 << dimensions; corner++) {
        int at[] = {0, 0, layer};
        float weight = 1;
        for (int axis = 0; axis < dimensions; axis++) {
            float x = coordinate(i, axis, sizes[axis]);
            x = settings.filterMode == cudaFilterModeLinear ? x - .5f : floorf(x);
            int second = corner >> axis & 1;
            weight *= second ? x - floorf(x) : 1 - (x - floorf(x));
            at[axis] = address(floorf(x) + second, sizes[axis], settings.addressMode[axis]);
        }
        sum += weight * ((at[0] | at[1] | at[2]) < 0 ? BORDER : texel(at[0], at[1], at[2]));
    }
    return sum;
}

struct Textures {
    cudaTextureObject_t line, plane, volume, lines, planes;
};

__global__ void sample(Textures t, bool normalized, float *out) {
    int i = global_index();
    float x = coordinate(i, 0, W), y = coordinate(i, 1, H), z = coordinate(i, 2, 4);
    if (normalized) x /= W, y /= H, z /= 4;
    out += 5 * i;
    out[0] = tex1D<float>(t.line, x);
    out[1] = tex2D<float>(t.plane, x, y);
    out[2] = tex3D<float>(t.volume, x, y, z);
    out[3] = tex1DLayered<float>(t.lines, x, 0);
    out[4] = tex2DLayered<float>(t.planes, x, y, i % 5);
}

void check_geometries(cudaTextureDesc settings) {
    auto texture = [&](cudaExtent shape, unsigned flags = 0) {
        return new_texture(filled_array(texels, shape, flags), settings);
    };
    settings.borderColor[0] = BORDER;
    Textures t = {texture({W, 0, 0}), texture({W, H, 0}), texture({W, H, 4}),
                  texture({W, 0, 2}, cudaArrayLayered), texture({W, H, 3}, cudaArrayLayered)};
    Array<float> out(5 * COUNT);
    sample<<<COUNT / 64, 64>>>(t, settings.normalizedCoords, out.device);
    out.download();
    // A filtered line is half border, which texture_rounding.cu checks.
    bool lines = settings.addressMode[0] != cudaAddressModeBorder || !settings.filterMode;
    for (int i = 0; i < COUNT; i++) {
        if (lines) CHECK_CLOSE(out[5 * i], expected(i, 1, settings), 0);
        CHECK_CLOSE(out[5 * i + 1], expected(i, 2, settings), 0);
        CHECK_CLOSE(out[5 * i + 2], expected(i, 3, settings), 0);
        if (lines) CHECK_CLOSE(out[5 * i + 3], expected(i, 1, settings), 0);
        CHECK_CLOSE(out[5 * i + 4], expected(i, 2, settings, std::min(i % 5, 2)), 0);
    }
}

// So many fetches that they are calls, from objects that differ within a warp.
__global__ void sum_window(const cudaTextureObject_t *textures, float *out) {
    int i = threadIdx.x;
#pragma unroll
    for (int k = 0; k < 12; k++) out[i] += tex2D<float>(textures[i % 3], k % 4 + i / 8, k / 4);
}

void check_many_objects() {
    Array<cudaTextureObject_t> textures(
        3, [](int n) { return new_texture(filled_array(texels + n * H * W, {W, H, 0})); });
    Array<float> out(40);
    sum_window<<<1, 40>>>(textures.device, out.device);
    out.download();
    for (int i = 0; i < 40; i++) {
        float sum = 0;
        for (int k = 0; k < 12; k++) sum += texel(k % 4 + i / 8, k / 4, i % 3);
        CHECK_CLOSE(out[i], sum, 0);
    }
}

__global__ void sample_cubes(cudaTextureObject_t cube, cudaTextureObject_t cubes, float *out) {
    int face = threadIdx.x / 16;
    float s = threadIdx.x % 4 - 1.5f, t = threadIdx.x / 4 % 4 - 1.5f;
    float3 ways[] = {{2, -t, -s}, {-2, -t, s}, {s, 2, t}, {s, -2, -t}, {s, -t, 2}, {-s, -t, -2}};
    float3 way = ways[face];
    out[threadIdx.x] = texCubemap<float>(cube, way.x, way.y, way.z);
    out[96 + threadIdx.x] = texCubemapLayered<float>(cubes, way.x, way.y, way.z, 1);
}

void check_cubemaps() {
    auto settings = sampling(cudaFilterModeLinear, cudaAddressModeWrap, true);
    auto one = filled_array(texels, {4, 4, 6}, cudaArrayCubemap);
    auto two = filled_array(texels, {4, 4, 12}, cudaArrayCubemap | cudaArrayLayered);
    Array<float> out(192);
    sample_cubes<<<1, 96>>>(new_texture(one, settings), new_texture(two, settings), out.device);
    CHECK_EACH(out, texels[i]);
}

__global__ void sample_levels(cudaTextureObject_t nearest, cudaTextureObject_t blended, float *out) {
    int i = threadIdx.x;
    out[i] = tex2DLod<float>(nearest, .3f, .6f, i / 4.f - .875f);
    out[32 + i] = tex2DLod<float>(blended, .3f, .6f, i / 4.f - 1);
    float step = (1 << i % 4) / 8.f;
    out[64 + i] = tex2DGrad<float>(nearest, .3f, .6f, {step, 0}, {0, step});
}

void check_mipmaps() {
    cudaResourceDesc resource = {cudaResourceTypeMipmappedArray};
    auto format = cudaCreateChannelDesc<float>();
    OK(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &format, {8, 8, 0}, 4));
    for (int index = 0; index < 4; index++) {
        cudaArray_t level;
        float flat[64];
        std::fill(flat, flat + 64, 16 * index);
        OK(cudaGetMipmappedArrayLevel(&level, resource.res.mipmap.mipmap, index));
        copy_all(level, flat, cudaMemcpyHostToDevice);
    }
    auto settings = sampling(cudaFilterModeLinear, cudaAddressModeClamp, true);
    settings.maxMipmapLevelClamp = 3;
    auto nearest = new_texture(resource, settings);
    settings.mipmapFilterMode = cudaFilterModeLinear;
    Array<float> out(96);
    sample_levels<<<1, 32>>>(nearest, new_texture(resource, settings), out.device);
    out.download();
    for (int i = 0; i < 32; i++) {
        CHECK_CLOSE(out[i], 16 * std::clamp(roundf(i / 4.f - .875f), 0.f, 3.f), 0);
        CHECK_CLOSE(out[32 + i], 16 * std::clamp(i / 4.f - 1, 0.f, 3.f), 0);
        CHECK_CLOSE(out[64 + i], 16 * (i % 4), 0);
    }
}

__global__ void sample_finely(cudaTextureObject_t ramp, cudaTextureObject_t plane, float *out) {
    out[threadIdx.x] = tex1D<float>(ramp, .5f + threadIdx.x / 1024.f);
    *(float4 *)(out + 1024) = tex2Dgather<float4>(plane, 3, 2);
}

void check_fractions_and_gather() {
    float ramp[] = {0, 256};
    Array<float> out(1028);
    sample_finely<<<1, 1024>>>(
        new_texture(filled_array(ramp, {2, 0, 0}), sampling(cudaFilterModeLinear)),
        new_texture(filled_array(texels, {W, H, 0}, cudaArrayTextureGather)), out.device);
    float gathered[] = {texel(2, 2), texel(3, 2), texel(3, 1), texel(2, 1)};
    CHECK_EACH(out, i < 1024 ? (i + 2) / 4 : gathered[i - 1024]);
}

int main() {
    for (int i = 0; i < W * H * D; i++) texels[i] = scramble(i) % 256;
    for (auto filter : {cudaFilterModePoint, cudaFilterModeLinear}) {
        for (auto mode : {cudaAddressModeClamp, cudaAddressModeBorder})
            check_geometries(sampling(filter, mode));
        for (int mode = 0; mode < 4; mode++)
            check_geometries(sampling(filter, cudaTextureAddressMode(mode), true));
    }
    check_many_objects();
    check_cubemaps();
    check_mipmaps();
    check_fractions_and_gather();
}
