__global__ void dct(const float *image, const float *basis, float *out, int width) {
    __shared__ float pixels[64];
    __shared__ float halfway[64];
    int tx = threadIdx.x, ty = threadIdx.y;
    int at = (blockIdx.y * 8 + ty) * width + blockIdx.x * 8 + tx;
    pixels[ty * 8 + tx] = image[at];
    __syncthreads();
    float sum = 0;
    for (int k = 0; k < 8; k++) sum += basis[ty * 8 + k] * pixels[k * 8 + tx];
    halfway[ty * 8 + tx] = sum;
    __syncthreads();
    sum = 0;
    for (int k = 0; k < 8; k++) sum += halfway[ty * 8 + k] * basis[tx * 8 + k];
    out[at] = sum;
}
