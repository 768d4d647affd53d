// nvcc: -arch=sm_80
// The forms of texture and surface instructions that programs reach mostly through inline PTX.
#include "textures.h"
#include <algorithm>
#include <cuda_fp16.h>

const int W = 8, H = 4;

// Thread t moves texel (2, 1) by t % 16 - 8 across, and by 1 up or down.
__global__ void with_offsets(cudaTextureObject_t texture, float width, float height, int *out) {
    int t = threadIdx.x, across = t % 16 - 8, down = t / 16 * 2 - 1;
    float sampled, gathered;
    asm("{ .reg .f32 t; tex.2d.v4.f32.f32 {%0, t, t, t}, [%2, {%3, %4}], {%5, %6};"
        "tld4.r.2d.v4.f32.f32 {t, t, t, %1}, [%2, {%3, %4}], {%5, %6}; }"
        : "=&f"(sampled), "=&f"(gathered)
        : "l"(texture), "f"(2.5f / width), "f"(1.5f / height), "r"(across), "r"(down));
    out[t] = 1000 * sampled + gathered;
}

void check_offsets(cudaResourceDesc plane) {
    Array<int> out(32);
    auto expected = [](int t, auto column) { return 1001 * (column(t % 16 - 6) + t / 16 * 2 * W); };
    with_offsets<<<1, 32>>>(new_texture(plane), 1, 1, out.device);
    CHECK_EACH(out, expected(i, [](int x) { return std::clamp(x, 0, W - 1); }));
    auto wrapped = new_texture(plane, sampling(cudaFilterModePoint, cudaAddressModeWrap, true));
    with_offsets<<<1, 32>>>(wrapped, W, H, out.device);
    CHECK_EACH(out, expected(i, [](int x) { return (x + W) % W; }));
    auto mirrored = new_texture(plane, sampling(cudaFilterModeLinear, cudaAddressModeMirror, true));
    with_offsets<<<1, 32>>>(mirrored, W, H, out.device);
    CHECK_EACH(out, expected(i, [](int x) { return x < 0 ? ~x : std::min(x, 2 * W - 1 - x); }));
}

__global__ void other_results(cudaTextureObject_t texture, int *out) {
    float x = threadIdx.x + .5f;
    unsigned short single;
    unsigned pair;
    bool resident;
    asm("{ .reg .b16 h; .reg .b32 r; tex.2d.v4.f16.f32 {%0, h, h, h}, [%2, {%3, %3}];"
        "tex.2d.v2.f16x2.f32 {%1, r}, [%2, {%3, %3}]; }"
        : "=&h"(single), "=&r"(pair) : "l"(texture), "f"(x));
    float plain = tex2D<float>(texture, x, x, &resident);
    out[threadIdx.x] = plain + 1000 * resident + __half2float(__ushort_as_half(single)) +
                       __half2float(__ushort_as_half(pair));
}

__global__ void by_level(cudaTextureObject_t texture, int *out) {
    int level = threadIdx.x, width, height;
    float texel;
    asm("{ .reg .f32 t; tex.level.2d.v4.f32.s32 {%0, t, t, t}, [%3, {%4, %4}], %5, {1, 0};"
        "txq.level.width.b32 %1, [%3], %5; txq.level.height.b32 %2, [%3], %5; }"
        : "=&f"(texel), "=&r"(width), "=&r"(height) : "l"(texture), "r"(0), "r"(level));
    out[level] = 10000 * texel + 100 * width + height;
}

// Coordinates are clamped, but a level that is not there holds zeros.
__global__ void beyond_level(cudaTextureObject_t texture, int *out) {
    int xs[] = {9, -1, 0}, levels[] = {1, 1, 3}, t = threadIdx.x;
    float texel;
    asm("{ .reg .f32 t; tex.level.2d.v4.f32.s32 {%0, t, t, t}, [%1, {%2, 1}], %3; }"
        : "=f"(texel) : "l"(texture), "r"(xs[t]), "r"(levels[t]));
    out[t] = texel;
}

// On each face, a step that covers 2**level texels.
__global__ void by_gradient(cudaTextureObject_t cube, int *out) {
    int axis = threadIdx.x % 3, level = threadIdx.x / 3;
    float direction[3] = {}, step[3] = {};
    direction[axis] = level % 2 ? -2 : 2;
    step[(axis + 1) % 3] = (4 << level) / float(W);
    out[threadIdx.x] = texCubemapGrad<float>(cube, direction[0], direction[1], direction[2],
                                             {step[0], step[1], step[2]}, {});
}

// Texel i of a level holds 100 * level + i, or on a cube just the level.
cudaTextureObject_t pyramid(cudaExtent shape, unsigned flags) {
    cudaResourceDesc resource = {cudaResourceTypeMipmappedArray};
    auto format = cudaCreateChannelDesc<float>();
    OK(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &format, shape, 3, flags));
    for (int index = 0; index < 3; index++) {
        cudaArray_t level;
        float texels[6 * W * W];
        for (int i = 0; i < 6 * W * W; i++) texels[i] = flags ? index : 100 * index + i;
        OK(cudaGetMipmappedArrayLevel(&level, resource.res.mipmap.mipmap, index));
        copy_all(level, texels, cudaMemcpyHostToDevice);
    }
    auto settings = sampling(cudaFilterModePoint, cudaAddressModeClamp, true);
    settings.maxMipmapLevelClamp = 2;
    return new_texture(resource, settings);
}

void check_levels() {
    Array<int> levels(3), faces(9);
    by_level<<<1, 3>>>(pyramid({W, H, 0}, 0), levels.device);
    CHECK_EACH(levels, 10000 * (100 * i + 1) + 100 * (W >> i) + (H >> i));
    beyond_level<<<1, 3>>>(pyramid({W, H, 0}, 0), levels.device);
    CHECK_EACH(levels, i == 0 ? 107 : i == 1 ? 104 : 0);
    by_gradient<<<1, 9>>>(pyramid({W, W, 6}, cudaArrayCubemap), faces.device);
    CHECK_EACH(faces, i / 3);
}

// Thread t offers t - 5 to each of four words, and threads beyond the edge to none.
__global__ void reductions(cudaSurfaceObject_t surface) {
    asm volatile("sured.b.add.2d.u32.trap [%0, {0, 0}], %1;"
                 "sured.b.min.2d.s32.clamp [%0, {4, -1}], %1;"
                 "sured.b.max.1d.u32.zero [%0, {64}], %1;"
                 "sured.p.min.2d.b32.trap [%0, {2, 0}], %1;"
                 "sured.p.or.2d.b32.clamp [%0, {9, 0}], %1;" ::"l"(surface), "r"(threadIdx.x - 5));
}

template <class T> void check_reductions(int least) {
    T texels[4] = {1, 1, 1, 1};
    cudaResourceDesc resource = filled_array(texels, {4, 1, 0}, cudaArraySurfaceLoadStore);
    reductions<<<1, 32>>>(new_surface(resource.res.array.array));
    copy_all(resource.res.array.array, texels, cudaMemcpyDeviceToHost);
    int expected[] = {1 + 31 * 16 - 5 * 32, -5, least, -1};
    for (int i = 0; i < 4; i++) CHECK_EQUAL((int)texels[i], expected[i]);
}

__global__ void formatted_store(cudaSurfaceObject_t surface, int4 words) {
    asm volatile("sust.p.2d.v4.b32.trap [%0, {1, 0}], {%1, %2, %3, %4};" ::"l"(surface),
                 "r"(words.x), "r"(words.y), "r"(words.z), "r"(words.w));
}

template <class T>
void check_formatted(int4 words, T expected, cudaChannelFormatDesc format = cudaCreateChannelDesc<T>()) {
    T texels[3] = {};
    cudaArray_t array = filled_array(texels, {3, 1, 0}, cudaArraySurfaceLoadStore, format).res.array.array;
    formatted_store<<<1, 1>>>(new_surface(array), words);
    copy_all(array, texels, cudaMemcpyDeviceToHost);
    T all[3] = {{}, expected, {}};
    for (size_t i = 0; i < sizeof all; i++) CHECK_EQUAL(((uint8_t *)texels)[i], ((uint8_t *)all)[i]);
}

int main() {
    float texels[W * H];
    for (int i = 0; i < W * H; i++) texels[i] = i;
    cudaResourceDesc plane = filled_array(texels, {W, H, 0});
    check_offsets(plane);
    Array<int> diagonal(H);
    other_results<<<1, H>>>(new_texture(plane), diagonal.device);
    CHECK_EACH(diagonal, 1000 + 3 * i * (W + 1));
    check_levels();
    check_reductions<int>(-5);
    check_reductions<unsigned>(0);
    check_formatted<int2>({-7, 1 << 20, 3, 4}, {-7, 1 << 20});
    check_formatted<uchar4>({7, 300, -1, 255}, {7, 255, 255, 255});
    check_formatted<short4>({-7, 40000, -40000, 5}, {-7, 32767, -32768, 5});
    // 1.5, and three quarters of a last place over 1, which is cut off.
    check_formatted<ushort2>({0x3fc00000, 0x3f801800}, {0x3e00, 0x3c00}, cudaCreateChannelDescHalf2());
}
