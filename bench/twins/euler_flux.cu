__global__ void euler_flux(const int *neighbours, const float *normals, const float *state,
                           float *flux, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float density = state[i], momentum = state[n + i], energy = state[2 * n + i];
    float speed = momentum / density, sound = sqrtf(energy / density), mass = 0, force = 0;
    for (int side = 0; side < 4; side++) {
        int other = neighbours[side * n + i];
        float normal = normals[side * n + i];
        if (other < 0) {
            force += normal * energy;
            continue;
        }
        float its_density = state[other], its_momentum = state[n + other];
        float its_sound = sqrtf(state[2 * n + other] / its_density);
        float smoothing = -0.1f * normal * (speed + its_momentum / its_density + sound + its_sound);
        mass += smoothing * (density - its_density) + 0.5f * normal * (momentum + its_momentum);
        force += smoothing * (momentum - its_momentum);
    }
    flux[i] = mass;
    flux[n + i] = force;
}
