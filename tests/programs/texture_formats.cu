// Every kind of channel and both read modes, over linear memory, pitched memory and arrays.
#include "textures.h"
#include <cuda_fp16.h>
#include <limits>

const int W = 32, H = 3, COUNT = W * H;

// From three textures with the same texels. The last thread is beyond the linear one's end.
template <class Result>
__global__ void read(cudaTextureObject_t linear, cudaTextureObject_t pitched,
                     cudaTextureObject_t array, Result *out) {
    int i = threadIdx.x;
    out[3 * i] = tex1Dfetch<Result>(linear, i);
    out[3 * i + 1] = tex2D<Result>(pitched, i % W, i / W);
    out[3 * i + 2] = tex2D<Result>(array, i % W, i / W);
}

template <class Channel, int N, class Wide, class Result, class Convert>
void check(cudaChannelFormatKind kind, cudaTextureReadMode mode, Convert convert) {
    struct Texel {
        Channel channels[N];
    };
    Array<Channel> data(N * COUNT, [](int i) { return Channel(int(scramble(i)) >> i % 3 * 8); });
    if (kind == cudaChannelFormatKindFloat)
        for (int i = 0; i < N * COUNT; i++) data[i] = Channel(fraction(i) * 200 - 100);
    data.upload();
    int bits = 8 * sizeof(Channel);
    auto format = cudaCreateChannelDesc(bits, N > 1 ? bits : 0, N / 4 * bits, N / 4 * bits, kind);
    cudaResourceDesc linear = {cudaResourceTypeLinear}, pitched = {cudaResourceTypePitch2D};
    linear.res.linear = {data.device, format, COUNT * sizeof(Texel)};
    pitched.res.pitch2D = {data.device, format, W, H, W * sizeof(Texel)};
    auto array = filled_array((Texel *)data.host, {W, H, 0}, 0, format);
    auto settings = sampling();
    settings.readMode = mode;
    Array<Wide> out(4 * 3 * (COUNT + 1));
    read<<<1, COUNT + 1>>>(new_texture(linear, settings), new_texture(pitched, settings),
                           new_texture(array, settings), (Result *)out.device);
    out.download();
    for (int channel = 0; channel < N; channel++) {
        for (int i = 0; i < 3 * COUNT; i++)
            CHECK_CLOSE(out[4 * i + channel], convert(data[i / 3 * N + channel]), 0);
        CHECK_CLOSE(out[4 * 3 * COUNT + channel], 0, 0);
    }
}

template <class Channel, class Wide, class Result, class Convert>
void check_counts(cudaChannelFormatKind kind, cudaTextureReadMode mode, Convert convert) {
    check<Channel, 1, Wide, Result>(kind, mode, convert);
    check<Channel, 2, Wide, Result>(kind, mode, convert);
    check<Channel, 4, Wide, Result>(kind, mode, convert);
}

template <class Channel> void check_integers() {
    using Limits = std::numeric_limits<Channel>;
    auto kind = Limits::is_signed ? cudaChannelFormatKindSigned : cudaChannelFormatKindUnsigned;
    check_counts<Channel, int, int4>(kind, cudaReadModeElementType, [](int x) { return x; });
    if (sizeof(Channel) < 4)
        check_counts<Channel, float, float4>(kind, cudaReadModeNormalizedFloat,
                                             [](float x) { return fmaxf(x / Limits::max(), -1); });
}

template <class Channel> void check_floats() {
    check_counts<Channel, float, float4>(cudaChannelFormatKindFloat, cudaReadModeElementType,
                                         [](float x) { return x; });
}

__global__ void between(cudaTextureObject_t texture, float2 *out) {
    *out = tex1D<float2>(texture, .75f);
}

void check_filtered_bytes() {
    uchar2 texels[] = {{10, 255}, {210, 55}};
    auto settings = sampling(cudaFilterModeLinear);
    settings.readMode = cudaReadModeNormalizedFloat;
    Array<float2> out(1);
    between<<<1, 1>>>(new_texture(filled_array(texels, {2, 0, 0}), settings), out.device);
    CHECK_CLOSE(out.download()[0].x, 60 / 255., 1e-7);
    CHECK_CLOSE(out[0].y, 205 / 255., 1e-7);
}

int main() {
    check_integers<int8_t>();
    check_integers<uint8_t>();
    check_integers<int16_t>();
    check_integers<uint16_t>();
    check_integers<int32_t>();
    check_integers<uint32_t>();
    check_floats<__half>();
    check_floats<float>();
    check_filtered_bytes();
}
