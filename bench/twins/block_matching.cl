__kernel void block_matching(__global const unsigned char *frame,
                             __global const unsigned char *reference,
                             __global unsigned short *costs, int width) {
    int dx = get_local_id(0), dy = get_local_id(1), left = 4 * get_group_id(0), top = 4 * get_group_id(1);
    int sum = 0;
    for (int y = top; y < top + 4; y++)
        for (int x = left; x < left + 4; x++)
            sum += abs(frame[y * width + x] - reference[(y + dy) * width + x + dx]);
    costs[((get_group_id(1) * get_num_groups(0) + get_group_id(0)) * 17 + dy) * 17 + dx] = sum;
}
