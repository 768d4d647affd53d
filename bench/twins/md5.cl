__kernel void md5(__global const unsigned *sines, __global unsigned *digests, int n) {
    int key = get_global_id(0);
    if (key >= n) return;
    const int shifts[16] = {7, 12, 17, 22, 5, 9, 14, 20, 4, 11, 16, 23, 6, 10, 15, 21};
    unsigned words[16] = {(unsigned)key, 0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 32, 0};
    unsigned a = 0x67452301, b = 0xefcdab89, c = 0x98badcfe, d = 0x10325476;
#pragma unroll
    for (int i = 0; i < 64; i++) {
        unsigned f = i < 16   ? (b & c) | (~b & d)
                     : i < 32 ? (d & b) | (~d & c)
                     : i < 48 ? b ^ c ^ d
                              : c ^ (b | ~d);
        int word = (i < 16 ? i : i < 32 ? 5 * i + 1 : i < 48 ? 3 * i + 5 : 7 * i) % 16;
        int shift = shifts[i / 16 * 4 + i % 4];
        f += a + sines[i] + words[word];
        a = d, d = c, c = b;
        b += f << shift | f >> (32 - shift);
    }
    digests[key] = a + 0x67452301;
}
