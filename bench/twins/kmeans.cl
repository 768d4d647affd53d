// Points are stored one feature after another, centres one centre after another.
__kernel void kmeans(__global const float *points, __global const float *centres,
                     __global int *nearest, int n, int clusters, int features) {
    int i = get_global_id(0);
    if (i >= n) return;
    float least = INFINITY;
    int best = 0;
    for (int c = 0; c < clusters; c++) {
        float squares = 0;
        for (int f = 0; f < features; f++) {
            float difference = points[f * n + i] - centres[c * features + f];
            squares += difference * difference;
        }
        if (squares < least) {
            least = squares;
            best = c;
        }
    }
    nearest[i] = best;
}
