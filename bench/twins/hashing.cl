__kernel void hashing(__global const unsigned int *in, __global unsigned int *out,
                      int rounds, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    unsigned int h = in[i];
    for (int r = 0; r < rounds; r++) {
        h = (h ^ h >> 16) * 0x85ebca6bu;
        h = (h << 13 | h >> 19) * 5 + r;
    }
    out[i] = h;
}
