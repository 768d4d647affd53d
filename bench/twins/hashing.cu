__global__ void hashing(const unsigned int *in, unsigned int *out,
                        int rounds, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    unsigned int h = in[i];
    for (int r = 0; r < rounds; r++) {
        h = (h ^ h >> 16) * 0x85ebca6bu;
        h = (h << 13 | h >> 19) * 5 + r;
    }
    out[i] = h;
}
