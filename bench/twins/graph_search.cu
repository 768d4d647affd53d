__global__ void graph_search(const int *starts, const int *targets, int *levels, int level, int n) {
    int node = blockIdx.x * blockDim.x + threadIdx.x;
    if (node >= n || levels[node] != level) return;
    for (int edge = starts[node]; edge < starts[node + 1]; edge++)
        if (levels[targets[edge]] < 0) levels[targets[edge]] = level + 1;
}
