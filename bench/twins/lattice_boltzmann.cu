__global__ void lattice_boltzmann(const float *in, float *out, float rate, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float f[9], density = 0, u = 0, v = 0;
    for (int q = 0; q < 9; q++) {
        f[q] = in[(q * height + y) * width + x];
        density += f[q];
        u += (q % 3 - 1) * f[q];
        v += (q / 3 - 1) * f[q];
    }
    u /= density;
    v /= density;
    for (int q = 0; q < 9; q++) {
        int dx = q % 3 - 1, dy = q / 3 - 1;
        float weight = (dx ? 1.0f : 4.0f) * (dy ? 1.0f : 4.0f) / 36, along = 3 * (dx * u + dy * v);
        float calm = weight * density * (1 + along + along * along / 2 - 1.5f * (u * u + v * v));
        int to = (q * height + (y + dy + height) % height) * width + (x + dx + width) % width;
        out[to] = f[q] + rate * (calm - f[q]);
    }
}
