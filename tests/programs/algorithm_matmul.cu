// A matrix product tuned as for a GPU: vector loads, two buffers, and a tile of sums in registers.
#include "check.h"

const int tile = 64, depth = 16, each = 4;

__global__ __launch_bounds__(256) void multiply(const float *__restrict__ a,
                                                const float *__restrict__ b, float *c, int n) {
    __shared__ __align__(16) float a_tiles[2][depth][tile], b_tiles[2][depth][tile];
    int t = threadIdx.x, row = t / 16 * each, column = t % 16 * each;
    int top = blockIdx.y * tile, left = blockIdx.x * tile;
    float sums[each][each] = {};
    for (int start = 0, side = 0; start < n; start += depth, side ^= 1) {
        float4 quad = *(const float4 *)&a[(top + t / 4) * n + start + t % 4 * 4];
        float parts[] = {quad.x, quad.y, quad.z, quad.w};
        for (int k = 0; k < 4; k++) a_tiles[side][t % 4 * 4 + k][t / 4] = parts[k];
        *(float4 *)&b_tiles[side][t / 16][column] =
            *(const float4 *)&b[(start + t / 16) * n + left + column];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < depth; k++)
            for (int y = 0; y < each; y++)
                for (int x = 0; x < each; x++)
                    sums[y][x] += a_tiles[side][k][row + y] * b_tiles[side][k][column + x];
    }
    for (int y = 0; y < each; y++)
        for (int x = 0; x < each; x++) c[(top + row + y) * n + left + column + x] = sums[y][x];
}

int main() {
    const int n = 192;
    Array<float> a(n * n, [](int i) { return scramble(i) % 16; });
    Array<float> b(n * n, [](int i) { return scramble(~i) % 16; }), c(n * n);
    multiply<<<dim3(n / tile, n / tile), 256>>>(a.device, b.device, c.device, n);
    CHECK_EACH(c, [&] {
        float sum = 0;
        for (int k = 0; k < n; k++) sum += a[i / n * n + k] * b[k * n + i % n];
        return sum;
    }());
}
