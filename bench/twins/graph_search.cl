__kernel void graph_search(__global const int *starts, __global const int *targets,
                           __global int *levels, int level, int n) {
    int node = get_global_id(0);
    if (node >= n || levels[node] != level) return;
    for (int edge = starts[node]; edge < starts[node + 1]; edge++)
        if (levels[targets[edge]] < 0) levels[targets[edge]] = level + 1;
}
