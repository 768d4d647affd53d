// What the programs that test textures and surfaces share.
#pragma once

#include "check.h"

template <class T>
cudaArray_t new_array(cudaExtent shape, unsigned flags = 0,
                      cudaChannelFormatDesc format = cudaCreateChannelDesc<T>()) {
    cudaArray_t array;
    OK(cudaMalloc3DArray(&array, &format, shape, flags));
    return array;
}

// Copies a whole array from the host, or to it.
template <class T> void copy_all(cudaArray_t array, T *host, cudaMemcpyKind way) {
    cudaMemcpy3DParms copy = {};
    OK(cudaArrayGetInfo(nullptr, &copy.extent, nullptr, array));
    copy.extent.height += !copy.extent.height;
    copy.extent.depth += !copy.extent.depth;
    bool up = (copy.kind = way) == cudaMemcpyHostToDevice;
    (up ? copy.dstArray : copy.srcArray) = array;
    (up ? copy.srcPtr : copy.dstPtr) = {host, copy.extent.width * sizeof(T), 0, copy.extent.height};
    OK(cudaMemcpy3D(&copy));
}

inline cudaResourceDesc resource_of(cudaArray_t array) {
    cudaResourceDesc resource = {cudaResourceTypeArray};
    resource.res.array.array = array;
    return resource;
}

template <class T>
cudaResourceDesc filled_array(T *texels, cudaExtent shape, unsigned flags = 0,
                              cudaChannelFormatDesc format = cudaCreateChannelDesc<T>()) {
    cudaArray_t array = new_array<T>(shape, flags, format);
    copy_all(array, texels, cudaMemcpyHostToDevice);
    return resource_of(array);
}

template <class T> cudaResourceDesc linear_memory(T *start, size_t count) {
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {start, cudaCreateChannelDesc<T>(), count * sizeof(T)};
    return resource;
}

inline cudaTextureDesc sampling(cudaTextureFilterMode filter = cudaFilterModePoint,
                                cudaTextureAddressMode mode = cudaAddressModeClamp,
                                bool normalized = false) {
    cudaTextureDesc settings = {{mode, mode, mode}, filter};
    settings.normalizedCoords = normalized;
    return settings;
}

inline cudaTextureObject_t new_texture(cudaResourceDesc resource,
                                       cudaTextureDesc settings = sampling()) {
    cudaTextureObject_t texture;
    OK(cudaCreateTextureObject(&texture, &resource, &settings, nullptr));
    return texture;
}

inline cudaSurfaceObject_t new_surface(cudaArray_t array) {
    cudaSurfaceObject_t surface;
    cudaResourceDesc resource = resource_of(array);
    OK(cudaCreateSurfaceObject(&surface, &resource));
    return surface;
}
