__kernel void sobel(__global const unsigned char *in, __global unsigned char *out, int width,
                    int height) {
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
    int at = y * width + x, up = at - width, down = at + width;
    int across = in[up + 1] + 2 * in[at + 1] + in[down + 1];
    across -= in[up - 1] + 2 * in[at - 1] + in[down - 1];
    int along = in[down - 1] + 2 * in[down] + in[down + 1] - in[up - 1] - 2 * in[up] - in[up + 1];
    out[at] = min(255, (int)(abs(across) + abs(along)) / 4);
}
