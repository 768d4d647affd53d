// Texture and surface references, as the driver API sets them up.
// nvcc: -lcuda
#include "textures.h"
#include "twins.h"

const char *PTX = R"(.version 7.0
.target sm_75
.address_size 64
.global .texref image;
.global .surfref canvas;
.visible .entry fetch(.param .u64 out, .param .f32 x) {
    .reg .f32 %f<5>;
    .reg .b32 index;
    .reg .b64 target;
    ld.param.u64 target, [out];
    ld.param.f32 %f0, [x];
    cvt.rzi.s32.f32 index, %f0;
    tex.1d.v4.f32.s32 {%f1, %f2, %f3, %f4}, [image, {index}];
    st.f32 [target], %f1;
    ret;
}
.visible .entry sample(.param .u64 out, .param .f32 x) {
    .reg .f32 %f<6>;
    .reg .b64 target;
    ld.param.u64 target, [out];
    ld.param.f32 %f0, [x];
    mov.f32 %f5, 0.5;
    tex.2d.v4.f32.f32 {%f1, %f2, %f3, %f4}, [image, {%f0, %f5}];
    st.f32 [target], %f1;
    ret;
}
.visible .entry paint(.param .u64 out, .param .f32 x) {
    .reg .b32 zero, value;
    ld.param.b32 value, [x];
    mov.b32 zero, 0;
    sust.b.2d.b32.trap [canvas, {zero, zero}], {value};
    ret;
})";

CUmodule module;
CUtexref image;
float texels[] = {1, 2, 4, 8};

float run(const char *kernel, float x) {
    CUfunction function = nullptr;
    float *out = pinned<float>();
    void *arguments[] = {&out, &x};
    OK(cuModuleGetFunction(&function, module, kernel));
    OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, arguments, nullptr));
    FINISH();
    return *out;
}

void memory_can_be_bound() {
    Array<float> memory(256, [](size_t i) { return i; });
    auto start = (CUdeviceptr)memory.device;
    CUdeviceptr seen = 0;
    size_t offset = 0;
    CUarray_format format = {};
    int channels = 0;
    OK(cuTexRefSetFormat(image, CU_AD_FORMAT_FLOAT, 2));
    OK(cuTexRefSetAddress(&offset, image, start + 520, 256));
    OK(cuTexRefGetFormat(&format, &channels, image));
    CHECK(offset == 8 && format == CU_AD_FORMAT_FLOAT && channels == 2 && run("fetch", 3) == 134);
    CUDA_ARRAY_DESCRIPTOR shape = {8, 1, CU_AD_FORMAT_FLOAT, 1};
    OK(cuTexRefSetAddress2D(image, &shape, start, 512));
    OK(cuTexRefGetAddress(&seen, image));
    CHECK(seen == start && run("sample", 5.5) == 5);
}

void settings_count_from_the_next_launch() {
    auto array = (CUarray)filled_array(texels, {4, 1, 0},
                                       cudaArraySurfaceLoadStore).res.array.array;
    CUarray seen = nullptr;
    OK(cuTexRefSetArray(image, array, CU_TRSA_OVERRIDE_FORMAT));
    OK(cuTexRefGetArray(&seen, image));
    CHECK(seen == array && run("sample", 2) == 4);
    auto filter = CU_TR_FILTER_MODE_POINT;
    OK(cuTexRefSetFilterMode(image, CU_TR_FILTER_MODE_LINEAR));
    OK(cuTexRefGetFilterMode(&filter, image));
    CHECK(filter == CU_TR_FILTER_MODE_LINEAR && run("sample", 2) == 3);
    unsigned flags = 0;
    OK(cuTexRefSetFlags(image, CU_TRSF_NORMALIZED_COORDINATES));
    OK(cuTexRefGetFlags(&flags, image));
    CHECK(flags == CU_TRSF_NORMALIZED_COORDINATES && run("sample", .75) == 6);
    auto mode = CU_TR_ADDRESS_MODE_WRAP;
    float border[4] = {9}, kept[4] = {};
    OK(cuTexRefSetAddressMode(image, 0, CU_TR_ADDRESS_MODE_BORDER));
    OK(cuTexRefSetBorderColor(image, border));
    OK(cuTexRefGetAddressMode(&mode, image, 0));
    OK(cuTexRefGetBorderColor(kept, image));
    CHECK(mode == CU_TR_ADDRESS_MODE_BORDER && kept[0] == 9 && run("sample", 2) == 9);
    FAILS(cuTexRefSetAddressMode(image, 3, mode), CUDA_ERROR_INVALID_VALUE);

    CUsurfref canvas = nullptr;
    OK(cuModuleGetSurfRef(&canvas, module, "canvas"));
    OK(cuSurfRefSetArray(canvas, array, 0));
    OK(cuSurfRefGetArray(&(seen = nullptr), canvas));
    run("paint", 7);
    CHECK(seen == array && run("sample", .125) == 7);
}

void the_settings_of_mipmaps_are_kept() {
    CUDA_ARRAY3D_DESCRIPTOR shape = {4, 4, 0, CU_AD_FORMAT_FLOAT, 1};
    CUmipmappedArray levels = nullptr, seen = nullptr;
    CUtexref other = nullptr;
    OK(cuMipmappedArrayCreate(&levels, &shape, 3));
    OK(cuTexRefCreate(&other));
    OK(cuTexRefSetMipmappedArray(other, levels, CU_TRSA_OVERRIDE_FORMAT));
    OK(cuTexRefSetMipmapFilterMode(other, CU_TR_FILTER_MODE_LINEAR));
    OK(cuTexRefSetMipmapLevelBias(other, .5));
    OK(cuTexRefSetMipmapLevelClamp(other, 1, 2));
    OK(cuTexRefSetMaxAnisotropy(other, 4));
    auto filter = CU_TR_FILTER_MODE_POINT;
    float bias = 0, lowest = 0, highest = 0;
    int anisotropy = 0;
    OK(cuTexRefGetMipmappedArray(&seen, other));
    OK(cuTexRefGetMipmapFilterMode(&filter, other));
    OK(cuTexRefGetMipmapLevelBias(&bias, other));
    OK(cuTexRefGetMipmapLevelClamp(&lowest, &highest, other));
    OK(cuTexRefGetMaxAnisotropy(&anisotropy, other));
    CHECK(seen == levels && filter == CU_TR_FILTER_MODE_LINEAR && anisotropy == 4);
    CHECK(bias == .5 && lowest == 1 && highest == 2);
    OK(cuTexRefDestroy(other));
}

int main() {
    OK(cudaSetDevice(0));
    OK(cuModuleLoadData(&module, PTX));
    FAILS(cuModuleGetTexRef(&image, module, "absent"), CUDA_ERROR_NOT_FOUND);
    OK(cuModuleGetTexRef(&image, module, "image"));
    memory_can_be_bound();
    settings_count_from_the_next_launch();
    the_settings_of_mipmaps_are_kept();
}
