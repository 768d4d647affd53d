#define ATOMS 128

__global__ void cutoff_potential(const float4 *atoms, float *potentials, float cutoff, int side) {
    __shared__ float4 near[ATOMS];
    int x = blockIdx.x * 8 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
    int z = blockIdx.z * 2 + threadIdx.z, t = (threadIdx.z * 8 + threadIdx.y) * 8 + threadIdx.x;
    near[t] = atoms[t];
    __syncthreads();
    float energy = 0;
    for (int k = 0; k < ATOMS; k++) {
        float dx = near[k].x - x, dy = near[k].y - y, dz = near[k].z - z;
        float square = dx * dx + dy * dy + dz * dz;
        if (square < cutoff) {
            float fade = 1 - square / cutoff;
            energy += near[k].w * rsqrtf(square) * fade * fade;
        }
    }
    potentials[(z * side + y) * side + x] = energy;
}
