__global__ void bilateral(const float *in, float *out, float spread, float contrast, int width,
                          int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float own = in[y * width + x], sum = 0, total = 0;
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++) {
            int row = y + dy, column = x + dx;
            if (row < 0) row = -row;
            if (column < 0) column = -column;
            if (row >= height) row = 2 * height - 2 - row;
            if (column >= width) column = 2 * width - 2 - column;
            float other = in[row * width + column];
            float step = own - other;
            float weight = expf(-(dx * dx + dy * dy) * spread - step * step * contrast);
            sum += weight * other;
            total += weight;
        }
    out[y * width + x] = sum / total;
}
