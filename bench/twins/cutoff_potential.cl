#define ATOMS 128

__kernel void cutoff_potential(__global const float4 *atoms, __global float *potentials,
                               float cutoff, int side) {
    __local float4 near[ATOMS];
    int x = get_group_id(0) * 8 + get_local_id(0), y = get_group_id(1) * 8 + get_local_id(1);
    int z = get_group_id(2) * 2 + get_local_id(2), t = (get_local_id(2) * 8 + get_local_id(1)) * 8 + get_local_id(0);
    near[t] = atoms[t];
    barrier(CLK_LOCAL_MEM_FENCE);
    float energy = 0;
    for (int k = 0; k < ATOMS; k++) {
        float dx = near[k].x - x, dy = near[k].y - y, dz = near[k].z - z;
        float square = dx * dx + dy * dy + dz * dz;
        if (square < cutoff) {
            float fade = 1 - square / cutoff;
            energy += near[k].w * rsqrt(square) * fade * fade;
        }
    }
    potentials[(z * side + y) * side + x] = energy;
}
