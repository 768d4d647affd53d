__global__ void bitonic_sort(unsigned int *keys, int run, int distance) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int partner = i ^ distance;
    if (partner > i) {
        unsigned int mine = keys[i], theirs = keys[partner];
        if ((mine > theirs) == ((i & run) == 0)) {
            keys[i] = theirs;
            keys[partner] = mine;
        }
    }
}
