typedef struct {
    float x, y, z, vx, vy, vz;
} Particle;

__global__ void particles(const Particle *in, Particle *out, float step, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Particle p = in[i];
    p.vz -= 9.8f * step;
    p.x += p.vx * step;
    p.y += p.vy * step;
    p.z += p.vz * step;
    if (p.z < 0) p.vz *= -0.5f;
    out[i] = p;
}
