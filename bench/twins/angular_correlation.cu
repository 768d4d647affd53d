#define BINS 20

__global__ void angular_correlation(const float *points, const float *edges, int *counts, int n) {
    __shared__ int own[BINS];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + threadIdx.x;
    if (t < BINS) own[t] = 0;
    __syncthreads();
    float x = points[i], y = points[n + i], z = points[2 * n + i];
    for (int j = 0; j < n; j++) {
        float cosine = x * points[j] + y * points[n + j] + z * points[2 * n + j];
        int low = 0, high = BINS;
        while (high > low + 1) {
            int middle = (low + high) / 2;
            if (cosine >= edges[middle]) low = middle;
            else high = middle;
        }
        atomicAdd(&own[low], 1);
    }
    __syncthreads();
    if (t < BINS) counts[blockIdx.x * BINS + t] = own[t];
}
