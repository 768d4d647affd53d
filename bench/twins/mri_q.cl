__kernel void mri_q(__global const float4 *samples, __global const float *x,
                    __global const float *y, __global const float *z, __global float *real,
                    __global float *imaginary, int count, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float own_x = x[i], own_y = y[i], own_z = z[i], re = 0, im = 0;
    for (int k = 0; k < count; k++) {
        float4 s = samples[k];
        float angle = 6.2831853f * (s.x * own_x + s.y * own_y + s.z * own_z);
        re += s.w * cos(angle);
        im += s.w * sin(angle);
    }
    real[i] = re;
    imaginary[i] = im;
}
