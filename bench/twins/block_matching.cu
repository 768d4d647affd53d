__global__ void block_matching(const unsigned char *frame, const unsigned char *reference,
                               unsigned short *costs, int width) {
    int dx = threadIdx.x, dy = threadIdx.y, left = 4 * blockIdx.x, top = 4 * blockIdx.y;
    int sum = 0;
    for (int y = top; y < top + 4; y++)
        for (int x = left; x < left + 4; x++)
            sum += abs(frame[y * width + x] - reference[(y + dy) * width + x + dx]);
    costs[((blockIdx.y * gridDim.x + blockIdx.x) * 17 + dy) * 17 + dx] = sum;
}
