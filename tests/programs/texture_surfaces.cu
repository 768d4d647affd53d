// Surface loads and stores of several widths and geometries, and what happens beyond the edge.
// stderr: ^zluda: kernel trap_beyond.* failed
#include "textures.h"

const int W = 8, H = 4, D = 3;

__global__ void write_all(cudaSurfaceObject_t line, cudaSurfaceObject_t plane,
                          cudaSurfaceObject_t volume, cudaSurfaceObject_t layers) {
    int x = threadIdx.x, y = threadIdx.y, z = threadIdx.z, i = (z * H + y) * W + x;
    surf1Dwrite((unsigned char)i, line, i);
    surf2Dwrite(make_int4(i, -i, 2 * i, 7), plane, 16 * x, z * H + y);
    surf3Dwrite((short)-i, volume, 2 * x, y, z);
    surf2DLayeredwrite(i + .5f, layers, 4 * x, y, z);
}

__global__ void add_all(cudaSurfaceObject_t line, cudaSurfaceObject_t plane,
                        cudaSurfaceObject_t volume, cudaSurfaceObject_t layers, int *out) {
    int x = threadIdx.x, y = threadIdx.y, z = threadIdx.z, i = (z * H + y) * W + x;
    int4 wide = surf2Dread<int4>(plane, 16 * x, z * H + y);
    out[i] = surf1Dread<unsigned char>(line, i) + 1000 * wide.z + wide.w +
             3 * surf3Dread<short>(volume, 2 * x, y, z) +
             10 * surf2DLayeredread<float>(layers, 4 * x, y, z);
}

void check_geometries() {
    unsigned flags = cudaArraySurfaceLoadStore;
    cudaArray_t shorts = new_array<short>({W, H, D}, flags);
    auto line = new_surface(new_array<unsigned char>({W * H * D, 0, 0}, flags));
    auto plane = new_surface(new_array<int4>({W, H * D, 0}, flags));
    auto volume = new_surface(shorts);
    auto layers = new_surface(new_array<float>({W, H, D}, flags | cudaArrayLayered));
    Array<int> out(W * H * D);
    write_all<<<1, dim3(W, H, D)>>>(line, plane, volume, layers);
    add_all<<<1, dim3(W, H, D)>>>(line, plane, volume, layers, out.device);
    CHECK_EACH(out, 2008 * i + 12);
    short texels[W * H * D];
    copy_all(shorts, texels, cudaMemcpyDeviceToHost);
    for (int i = 0; i < W * H * D; i++) CHECK_EQUAL(texels[i], -i);
}

__global__ void write_word(cudaSurfaceObject_t surface) { surf2Dwrite(0x04030201, surface, 4, 1); }

void check_odd_rows() {
    unsigned char bytes[33];
    for (int i = 0; i < 33; i++) bytes[i] = 100 + i;
    cudaArray_t array = new_array<unsigned char>({11, 3, 0}, cudaArraySurfaceLoadStore);
    OK(cudaMemcpyToArray(array, 0, 0, bytes, 33, cudaMemcpyHostToDevice));
    write_word<<<1, 1>>>(new_surface(array));
    copy_all(array, bytes, cudaMemcpyDeviceToHost);
    for (int i = 0; i < 33; i++) CHECK_EQUAL(bytes[i], 15 <= i && i < 19 ? i - 14 : 100 + i);
}

__global__ void reach_beyond(cudaSurfaceObject_t surface, int *out) {
    out[0] = surf2Dread<int>(surface, -4, 1, cudaBoundaryModeClamp);
    out[1] = surf2Dread<int>(surface, 4 * W, H, cudaBoundaryModeClamp);
    out[2] = surf2Dread<int>(surface, 4 * W, 0, cudaBoundaryModeZero);
    out[3] = surf2Dread<int>(surface, 0, -1, cudaBoundaryModeZero);
    surf2Dwrite(-1, surface, 4 * W, 0, cudaBoundaryModeZero);
    surf2Dwrite(-2, surface, 8, -5, cudaBoundaryModeClamp);
}

__global__ void trap_beyond(cudaSurfaceObject_t surface) { surf2Dwrite(1, surface, 0, H); }

void check_edges() {
    int texels[W * H];
    for (int i = 0; i < W * H; i++) texels[i] = 100 + i;
    cudaArray_t array = filled_array(texels, {W, H, 0}, cudaArraySurfaceLoadStore).res.array.array;
    auto surface = new_surface(array);
    Array<int> out(4);
    reach_beyond<<<1, 1>>>(surface, out.device);
    int expected[] = {100 + W, 99 + W * H, 0, 0};
    CHECK_EACH(out, expected[i]);
    copy_all(array, texels, cudaMemcpyDeviceToHost);
    for (int i = 0; i < W * H; i++) CHECK_EQUAL(texels[i], i == 2 ? -2 : 100 + i);
    trap_beyond<<<1, 1>>>(surface);
    CHECK_EQUAL(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
}

int main() {
    check_geometries();
    check_odd_rows();
    check_edges();
}
