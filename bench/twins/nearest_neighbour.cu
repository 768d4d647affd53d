typedef struct {
    float latitude, longitude;
} Place;

__global__ void nearest_neighbour(const Place *places, float *distances, float latitude,
                                  float longitude, int n) {
    int i = blockDim.x * (gridDim.x * blockIdx.y + blockIdx.x) + threadIdx.x;
    if (i >= n) return;
    float north = latitude - places[i].latitude, east = longitude - places[i].longitude;
    distances[i] = sqrtf(north * north + east * east);
}
