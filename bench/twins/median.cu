__global__ void median(const unsigned char *in, unsigned char *out, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    int window[9];
    for (int i = 0; i < 9; i++) {
        int row = min(max(y + i / 3 - 1, 0), height - 1);
        int column = min(max(x + i % 3 - 1, 0), width - 1);
        window[i] = in[row * width + column];
    }
    for (int i = 0; i < 5; i++)
        for (int j = i + 1; j < 9; j++) {
            int low = min(window[i], window[j]);
            window[j] = max(window[i], window[j]);
            window[i] = low;
        }
    out[y * width + x] = window[4];
}
