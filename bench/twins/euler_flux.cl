__kernel void euler_flux(__global const int *neighbours, __global const float *normals,
                         __global const float *state, __global float *flux, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float density = state[i], momentum = state[n + i], energy = state[2 * n + i];
    float speed = momentum / density, sound = sqrt(energy / density), mass = 0, force = 0;
    for (int side = 0; side < 4; side++) {
        int other = neighbours[side * n + i];
        float normal = normals[side * n + i];
        if (other < 0) {
            force += normal * energy;
            continue;
        }
        float its_density = state[other], its_momentum = state[n + other];
        float its_sound = sqrt(state[2 * n + other] / its_density);
        float smoothing = -0.1f * normal * (speed + its_momentum / its_density + sound + its_sound);
        mass += smoothing * (density - its_density) + 0.5f * normal * (momentum + its_momentum);
        force += smoothing * (momentum - its_momentum);
    }
    flux[i] = mass;
    flux[n + i] = force;
}
