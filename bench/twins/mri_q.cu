__global__ void mri_q(const float4 *samples, const float *x, const float *y, const float *z,
                      float *real, float *imaginary, int count, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float own_x = x[i], own_y = y[i], own_z = z[i], re = 0, im = 0;
    for (int k = 0; k < count; k++) {
        float4 s = samples[k];
        float angle = 6.2831853f * (s.x * own_x + s.y * own_y + s.z * own_z);
        re += s.w * cosf(angle);
        im += s.w * sinf(angle);
    }
    real[i] = re;
    imaginary[i] = im;
}
