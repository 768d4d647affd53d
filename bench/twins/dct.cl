__kernel void dct(__global const float *image, __global const float *basis, __global float *out,
                  int width) {
    __local float pixels[64];
    __local float halfway[64];
    int tx = get_local_id(0), ty = get_local_id(1);
    int at = (get_group_id(1) * 8 + ty) * width + get_group_id(0) * 8 + tx;
    pixels[ty * 8 + tx] = image[at];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int k = 0; k < 8; k++) sum += basis[ty * 8 + k] * pixels[k * 8 + tx];
    halfway[ty * 8 + tx] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = 0;
    for (int k = 0; k < 8; k++) sum += halfway[ty * 8 + k] * basis[tx * 8 + k];
    out[at] = sum;
}
