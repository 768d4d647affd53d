__kernel void srad(__global const float *image, __global float *coefficients, float noise,
                   int rows, int columns) {
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x >= columns || y >= rows) return;
    float here = image[y * columns + x];
    float north = image[max(y - 1, 0) * columns + x] - here;
    float south = image[min(y + 1, rows - 1) * columns + x] - here;
    float west = image[y * columns + max(x - 1, 0)] - here;
    float east = image[y * columns + min(x + 1, columns - 1)] - here;
    float gradient = (north * north + south * south + west * west + east * east) / (here * here);
    float laplacian = (north + south + west + east) / here, below = 1 + 0.25f * laplacian;
    float variation = (0.5f * gradient - laplacian * laplacian / 16) / (below * below);
    float c = 1 / (1 + (variation - noise) / (noise * (1 + noise)));
    coefficients[y * columns + x] = fmin(fmax(c, 0.0f), 1.0f);
}
