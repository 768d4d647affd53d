// The roundings that CUDA's guide leaves open. The expected values were recorded on an H100.
#include "textures.h"
#include <cuda_fp16.h>

__global__ void sample_plane(cudaTextureObject_t texture, float x, float y, float4 *out) {
    *out = tex2D<float4>(texture, x, y);
}

__global__ void sample_line(cudaTextureObject_t texture, float x, float4 *out) {
    *out = tex1D<float4>(texture, x);
}

float4 at(cudaTextureObject_t texture, float x, float y = NAN) {
    Array<float4> out(1);
    if (std::isnan(y)) sample_line<<<1, 1>>>(texture, x, out.device);
    else sample_plane<<<1, 1>>>(texture, x, y, out.device);
    return out.download()[0];
}

#define CHECK_SAME(actual, expected) CHECK_CLOSE(actual, expected, 0)

void check_weights() {
    float4 corners[] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}};
    auto texture = new_texture(filled_array(corners, {2, 2, 0}), sampling(cudaFilterModeLinear));
    float4 weights = at(texture, 1.39685774f, .751658201f);
    CHECK(weights.x == 20 / 256.f && weights.y == 172 / 256.f);
    CHECK(weights.z == 6 / 256.f && weights.w == 58 / 256.f);

    float wild[] = {1, INFINITY, 0, 0};
    texture = new_texture(filled_array(wild, {4, 0, 0}), sampling(cudaFilterModeLinear));
    CHECK_SAME(at(texture, .5f).x, 1);
}

void check_narrow_results() {
    auto settings = sampling(cudaFilterModeLinear);
    auto filter = [&](cudaResourceDesc resource) {
        return at(new_texture(resource, settings), .753591061f, 1.22591496f).x;
    };
    __half halves[] = {.1234f, -3.765f, 100.1f, .777f};
    CHECK_SAME(filter(filled_array(halves, {2, 2, 0}, 0, cudaCreateChannelDescHalf())), 54.28125f);
    settings.readMode = cudaReadModeNormalizedFloat;
    unsigned char bytes[] = {3, 250, 128, 77};
    CHECK_SAME(filter(filled_array(bytes, {2, 2, 0})), .399313331f);
    short shorts[] = {300, -536, -32768, 7777};
    CHECK_SAME(filter(filled_array(shorts, {2, 2, 0})), -.498702973f);
}

void check_normalized_coordinates() {
    float ramp[] = {0, 1, 2, 3, 4, 5, 6};
    auto line = filled_array(ramp, {7, 0, 0});
    auto mirrored = new_texture(line, sampling(cudaFilterModePoint, cudaAddressModeMirror, true));
    CHECK_SAME(at(mirrored, 2 / 7.f).x, 1);
    CHECK_SAME(at(mirrored, -2 / 7.f).x, 2);
}

void check_borders() {
    auto settings = sampling(cudaFilterModeLinear, cudaAddressModeBorder);
    settings.borderColor[0] = .3f, settings.borderColor[1] = 7.5f;
    float ramp[] = {1, 2, 3, 4};
    CHECK_CLOSE(at(new_texture(filled_array(ramp, {4, 0, 0}), settings), .5f).x, .65, 1e-7);

    settings.filterMode = cudaFilterModePoint, settings.readMode = cudaReadModeNormalizedFloat;
    float4 border = at(new_texture(resource_of(new_array<uchar4>({4, 2, 0})), settings), -3, .5f);
    CHECK(border.x == 76 / 255.f && border.y == 1);
}

int main() {
    check_weights();
    check_narrow_results();
    check_normalized_coordinates();
    check_borders();
}
