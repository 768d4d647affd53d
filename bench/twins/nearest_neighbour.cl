typedef struct {
    float latitude, longitude;
} Place;

__kernel void nearest_neighbour(__global const Place *places, __global float *distances,
                                float latitude, float longitude, int n) {
    int i = get_local_size(0) * (get_num_groups(0) * get_group_id(1) + get_group_id(0)) + get_local_id(0);
    if (i >= n) return;
    float north = latitude - places[i].latitude, east = longitude - places[i].longitude;
    distances[i] = sqrt(north * north + east * east);
}
