__global__ void rank_update(const float *u, const float *v, float *matrix, int n) {
    int j = blockIdx.x * blockDim.x + threadIdx.x;
    int i = blockIdx.y * blockDim.y + threadIdx.y;
    if (i < n && j < n) matrix[i * n + j] += u[i] * v[j] + u[n + i] * v[n + j];
}
