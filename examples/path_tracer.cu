// nvcc: -O2
// A path tracer in ordinary CUDA: glass, metal and painted spheres under a low sun.
//
//   nvcc -O2 path_tracer.cu -o path_tracer
//   zluda-run ./path_tracer picture.png [SAMPLES]
//
// The host traces some of the pixels again, with the same random numbers, to check the device.
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "png.h"

#define BOTH __host__ __device__ inline

const int width = 960, height = 544, sphere_count = 25, max_bounces = 8;

struct Vector {
    float x, y, z;
};

BOTH Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
BOTH Vector operator-(Vector a, Vector b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
BOTH Vector operator*(Vector a, Vector b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
BOTH Vector operator*(Vector a, float s) { return {a.x * s, a.y * s, a.z * s}; }
BOTH float dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
BOTH Vector unit(Vector a) { return a * (1 / sqrtf(dot(a, a))); }
BOTH Vector reflect(Vector a, Vector normal) { return a - normal * (2 * dot(a, normal)); }

enum Material { paint, metal, glass };

struct Sphere {
    Vector centre;
    float radius;
    Vector colour;
    Material material;
};

struct Random {
    uint32_t state;

    // In [0, 1).
    BOTH float next() {
        state = state * 747796405u + 2891336453u;
        uint32_t word = (state ^ state >> 16) * 0x85ebca6bu;
        return (word >> 8) * 0x1p-24f;
    }

    BOTH Vector direction() {
        float y = 2 * next() - 1, angle = 6.2831853f * next(), radius = sqrtf(1 - y * y);
        return {radius * cosf(angle), y, radius * sinf(angle)};
    }
};

struct Hit {
    float distance;
    int sphere; // -1 for the floor, and for the sky, which is infinitely far.
};

BOTH Hit first_hit(const Sphere *spheres, Vector origin, Vector direction) {
    Hit hit = {direction.y < 0 ? -origin.y / direction.y : INFINITY, -1};
    for (int i = 0; i < sphere_count; i++) {
        Vector offset = spheres[i].centre - origin;
        float along = dot(offset, direction), radius = spheres[i].radius;
        float squared = radius * radius - dot(offset, offset) + along * along;
        if (squared <= 0) continue;
        float half_chord = sqrtf(squared);
        float distance = along - half_chord > 1e-3f ? along - half_chord : along + half_chord;
        if (distance > 1e-3f && distance < hit.distance) hit = {distance, i};
    }
    return hit;
}

BOTH Vector sky(Vector direction) {
    float haze = expf(-9 * fmaxf(direction.y, 0));
    return Vector{0.09f, 0.17f, 0.38f} * (1 - haze) + Vector{1.0f, 0.55f, 0.3f} * haze;
}

// The share of light that a glossy surface mirrors, by Schlick's approximation.
BOTH float reflectance(float cosine) {
    float grazing = 1 - cosine;
    return 0.04f + 0.96f * grazing * grazing * grazing * grazing * grazing;
}

BOTH Vector through_glass(Vector direction, Vector normal, Random &random) {
    bool entering = dot(direction, normal) < 0;
    if (!entering) normal = normal * -1;
    float ratio = entering ? 1 / 1.5f : 1.5f, cosine = -dot(direction, normal);
    float squared = 1 - ratio * ratio * (1 - cosine * cosine);
    if (squared < 0 || random.next() < reflectance(cosine)) return reflect(direction, normal);
    return direction * ratio + normal * (ratio * cosine - sqrtf(squared));
}

BOTH Vector sunlight(const Sphere *spheres, Vector point, Vector normal, Random &random) {
    Vector towards = unit(Vector{-0.75f, 0.5f, 0.3f} + random.direction() * 0.06f);
    float cosine = dot(normal, towards);
    if (cosine <= 0 || first_hit(spheres, point, towards).sphere >= 0) return {};
    return Vector{1.6f, 1.2f, 0.8f} * cosine;
}

// The light that arrives at `origin` from `direction`, along one random path.
BOTH Vector trace(const Sphere *spheres, Vector origin, Vector direction, Random &random) {
    Vector light = {}, filter = {1, 1, 1};
    for (int bounce = 0; bounce < max_bounces; bounce++) {
        Hit hit = first_hit(spheres, origin, direction);
        if (hit.distance == INFINITY) return light + filter * sky(direction);
        origin = origin + direction * hit.distance;

        Vector tile = origin * 0.6f;
        bool dark_tile = (int)(floorf(tile.x + tile.z) + floorf(tile.x - tile.z)) & 1;
        Vector normal = {0, 1, 0}, colour = Vector{1, 1, 1} * (dark_tile ? 0.12f : 0.7f);
        Material material = paint;
        if (hit.sphere >= 0) {
            const Sphere &sphere = spheres[hit.sphere];
            normal = unit(origin - sphere.centre);
            colour = sphere.colour, material = sphere.material;
        }

        if (material == glass) {
            direction = through_glass(direction, normal, random);
        } else if (material == metal) {
            direction = reflect(direction, normal);
            filter = filter * colour;
        } else if (random.next() < reflectance(-dot(direction, normal))) {
            direction = reflect(direction, normal);
        } else {
            filter = filter * colour;
            light = light + filter * sunlight(spheres, origin, normal, random);
            direction = normal + random.direction() * 0.999f;
        }
        direction = unit(direction);
    }
    return light;
}

BOTH uint8_t brightness(float light) { return 255 * powf(1 - expf(-1.6f * light), 1 / 2.2f); }

BOTH uchar3 pixel(const Sphere *spheres, int x, int y, int samples) {
    const Vector eye = {0, 2.9f, 10.5f}, forward = {0, -0.2f, -0.98f}, up = {0, 0.98f, -0.2f};
    Random random = {(uint32_t)(y * width + x) * 0x9e3779b1u};
    Vector sum = {};
    for (int sample = 0; sample < samples; sample++) {
        float right = (x + random.next() - width / 2) / width;
        float down = (y + random.next() - height / 2) / width;
        Vector direction = unit(forward * 1.1f + Vector{right, 0, 0} - up * down);
        sum = sum + trace(spheres, eye, direction, random);
    }
    sum = sum * (1.0f / samples);
    return {brightness(sum.x), brightness(sum.y), brightness(sum.z)};
}

__constant__ Sphere scene[sphere_count];

__global__ void render(uchar3 *image, int samples) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height) image[y * width + x] = pixel(scene, x, y, samples);
}

// Three large spheres, in a ring of small ones that runs through the rainbow.
std::vector<Sphere> make_scene() {
    std::vector<Sphere> spheres = {{{-2.1f, 1, -0.4f}, 1, {0.75f, 0.04f, 0.03f}, paint},
                                   {{0, 1, 0.6f}, 1, {}, glass},
                                   {{2.1f, 1, -0.4f}, 1, {0.95f, 0.72f, 0.3f}, metal}};
    for (int i = 0; i < sphere_count - 3; i++) {
        float angle = 6.2831853f * i / (sphere_count - 3);
        auto channel = [=](float phase) { return 0.43f + 0.41f * cosf(2 * angle + phase); };
        spheres.push_back({{3.7f * cosf(angle), 0.3f, 3.1f * sinf(angle)},
                           0.3f,
                           {channel(0), channel(2.1f), channel(4.2f)},
                           i % 4 ? paint : metal});
    }
    return spheres;
}

void require(cudaError_t status) {
    if (status == cudaSuccess) return;
    fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
    exit(1);
}

// The two compilers round differently, which now and then sends one path another way.
bool host_agrees(const std::vector<uchar3> &image, const Sphere *spheres, int samples) {
    int checked = 0, agreeing = 0;
    for (int i = 0; i < width * height; i += 251, checked++) {
        uchar3 a = image[i], b = pixel(spheres, i % width, i / width, samples);
        agreeing += abs(a.x - b.x) <= 2 && abs(a.y - b.y) <= 2 && abs(a.z - b.z) <= 2;
    }
    printf("%d of %d pixels traced again on the host agree\n", agreeing, checked);
    return agreeing >= checked * 0.97;
}

int main(int argc, char **argv) {
    const char *path = argc > 1 ? argv[1] : "path_tracer.png";
    int samples = argc > 2 ? atoi(argv[2]) : 64;
    if (samples < 1) return fprintf(stderr, "usage: %s [PICTURE.png [SAMPLES]]\n", argv[0]), 2;

    cudaDeviceProp device;
    require(cudaGetDeviceProperties(&device, 0));
    printf("Tracing %dx%d pixels, %d paths each, on %s\n", width, height, samples, device.name);

    std::vector<Sphere> spheres = make_scene();
    std::vector<uchar3> image(width * height);
    uchar3 *pixels;
    require(cudaMemcpyToSymbol(scene, spheres.data(), sizeof scene));
    require(cudaMalloc(&pixels, image.size() * sizeof *pixels));

    auto begin = std::chrono::steady_clock::now();
    render<<<dim3((width + 7) / 8, (height + 7) / 8), dim3(8, 8)>>>(pixels, samples);
    require(cudaGetLastError());
    require(cudaMemcpy(image.data(), pixels, image.size() * sizeof *pixels, cudaMemcpyDefault));
    std::chrono::duration<double> spent = std::chrono::steady_clock::now() - begin;
    printf("%.2f s, %.1f million paths a second\n", spent.count(),
           1e-6 * image.size() * samples / spent.count());

    if (!write_png(path, (const uint8_t *)image.data(), width, height)) return perror(path), 1;
    printf("Wrote %s\n", path);
    return host_agrees(image, spheres.data(), samples) ? 0 : 1;
}
