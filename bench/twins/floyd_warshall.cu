__global__ void floyd_warshall(int *distances, int n, int k) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= n || y >= n) return;
    int around = distances[y * n + k] + distances[k * n + x];
    if (around < distances[y * n + x]) distances[y * n + x] = around;
}
