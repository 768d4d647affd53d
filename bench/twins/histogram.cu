__global__ void histogram(const unsigned char *in, unsigned int *bins, int n) {
    __shared__ unsigned int counts[256];
    int t = threadIdx.x;
    int first = blockIdx.x * blockDim.x + threadIdx.x;
    counts[t] = 0;
    __syncthreads();
    for (int i = first; i < n; i += gridDim.x * blockDim.x) atomicAdd(&counts[in[i]], 1);
    __syncthreads();
    atomicAdd(&bins[t], counts[t]);
}
