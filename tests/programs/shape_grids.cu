// Every block of a grid runs exactly once and knows its place.
#include "check.h"

__global__ void sign_in(uint64_t *out) {
    size_t block = ((size_t)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    if (threadIdx.x == 1)
        out[block] += blockIdx.x + ((uint64_t)blockIdx.y << 24) + ((uint64_t)blockIdx.z << 44) + 1;
}

// The image is no multiple of the block in either direction.
__global__ void paint(int *image, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height) image[y * width + x] += x * 1000 + y;
}

int main() {
    for (dim3 grid : {dim3(1), dim3(300007), dim3(1, 65535), dim3(1, 1, 65535), dim3(13, 7, 5)}) {
        Array<uint64_t> out(grid.x * grid.y * grid.z);
        sign_in<<<grid, 2>>>(out.device);
        CHECK_EACH(out, i % grid.x + (i / grid.x % grid.y << 24) + (i / grid.x / grid.y << 44) + 1);
    }
    const int width = 101, height = 37;
    for (dim3 block : {dim3(16, 16), dim3(8, 8), dim3(32, 4), dim3(10, 10)}) {
        Array<int> image(width * (height + 16));
        dim3 grid(width / block.x + 1, height / block.y + 1);
        paint<<<grid, block>>>(image.device, width, height);
        CHECK_EACH(image, i < width * height ? i % width * 1000 + i / width : 0);
    }
}
