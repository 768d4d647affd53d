__kernel void bitonic_sort(__global unsigned int *keys, int run, int distance) {
    int i = get_global_id(0);
    int partner = i ^ distance;
    if (partner > i) {
        unsigned int mine = keys[i], theirs = keys[partner];
        if ((mine > theirs) == ((i & run) == 0)) {
            keys[i] = theirs;
            keys[partner] = mine;
        }
    }
}
