#define BINS 20

__kernel void angular_correlation(__global const float *points, __global const float *edges,
                                  __global int *counts, int n) {
    __local int own[BINS];
    int t = get_local_id(0), i = get_global_id(0);
    if (t < BINS) own[t] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    float x = points[i], y = points[n + i], z = points[2 * n + i];
    for (int j = 0; j < n; j++) {
        float cosine = x * points[j] + y * points[n + j] + z * points[2 * n + j];
        int low = 0, high = BINS;
        while (high > low + 1) {
            int middle = (low + high) / 2;
            if (cosine >= edges[middle]) low = middle;
            else high = middle;
        }
        atomic_add(&own[low], 1);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < BINS) counts[get_group_id(0) * BINS + t] = own[t];
}
