__global__ void lennard_jones(const float4 *positions, const int *neighbours, float *forces,
                              float cutoff, int count, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float4 own = positions[i];
    float fx = 0, fy = 0, fz = 0;
    for (int k = 0; k < count; k++) {
        float4 other = positions[neighbours[k * n + i]];
        float dx = own.x - other.x, dy = own.y - other.y, dz = own.z - other.z;
        float square = dx * dx + dy * dy + dz * dz;
        if (square < cutoff) {
            float inverse = 1 / square, sixth = inverse * inverse * inverse;
            float force = inverse * sixth * (1.5f * sixth - 2);
            fx += dx * force;
            fy += dy * force;
            fz += dz * force;
        }
    }
    forces[3 * i] = fx;
    forces[3 * i + 1] = fy;
    forces[3 * i + 2] = fz;
}
