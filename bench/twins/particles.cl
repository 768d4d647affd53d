typedef struct {
    float x, y, z, vx, vy, vz;
} Particle;

__kernel void particles(__global const Particle *in, __global Particle *out, float step, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    Particle p = in[i];
    p.vz -= 9.8f * step;
    p.x += p.vx * step;
    p.y += p.vy * step;
    p.z += p.vz * step;
    if (p.z < 0) p.vz *= -0.5f;
    out[i] = p;
}
