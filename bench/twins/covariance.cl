__kernel void covariance(__global const float *data, __global float *out, int features,
                         int samples) {
    int first = get_global_id(0);
    if (first >= features) return;
    for (int second = first; second < features; second++) {
        float sum = 0;
        for (int i = 0; i < samples; i++)
            sum += data[i * features + first] * data[i * features + second];
        out[first * features + second] = out[second * features + first] = sum;
    }
}
