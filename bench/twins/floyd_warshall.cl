__kernel void floyd_warshall(__global int *distances, int n, int k) {
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x >= n || y >= n) return;
    int around = distances[y * n + k] + distances[k * n + x];
    if (around < distances[y * n + x]) distances[y * n + x] = around;
}
