// Vector types and structs, in memory and as kernel parameters.
#include "check.h"

struct Particle {
    char tag;
    double mass;
    short3 cell;
    float2 speed;
    bool alive;
};

struct Table {
    unsigned char shift;
    int entries[900];
};

__global__ void swizzle(float4 *quads, uchar4 *pixels, double2 *pairs, int3 *triples) {
    int i = threadIdx.x;
    float4 q = quads[i];
    uchar4 p = pixels[i];
    quads[i] = make_float4(q.w, q.z, q.y, q.x + p.x);
    pixels[i] = make_uchar4(p.y, p.z, p.w, p.x);
    pairs[i] = make_double2(q.x, -q.y);
    triples[i] = make_int3(p.x, p.y, p.z);
}

__global__ void advance(const Particle *in, Particle *out, Particle extra) {
    Particle p = threadIdx.x % 5 ? in[threadIdx.x] : extra;
    p.mass += p.speed.y, p.cell.z += p.tag, p.alive = !p.alive;
    out[threadIdx.x] = p;
}

__global__ void look_up(char small, Table table, short medium, double real, int *out) {
    out[threadIdx.x] = (table.entries[scramble(threadIdx.x) % 900] << table.shift) + small +
                       medium + (int)real;
}

// A parameter is each thread's own copy.
__global__ void overwrite(Table table, int *out) {
    table.entries[threadIdx.x] = -1;
    out[threadIdx.x] = table.entries[threadIdx.x / 2 * 2];
}

__device__ __noinline__ int entry(const Table *table, int i) { return table->entries[i]; }
__global__ void in_place(const __grid_constant__ Table table, int *out) {
    out[threadIdx.x] = entry(&table, 899 - threadIdx.x);
}

int main() {
    const int n = 50;
    Array<float4> quads(n, [](int i) { return make_float4(i, i + 1, i + 2, i + 3); });
    Array<uchar4> pixels(n, [](int i) { return make_uchar4(200 + i, 1, i, 3); });
    Array<double2> pairs(n);
    Array<int3> triples(n);
    swizzle<<<1, n>>>(quads.device, pixels.device, pairs.device, triples.device);
    quads.download(), pixels.download(), pairs.download(), triples.download();
    for (int i = 0; i < n; i++) {
        CHECK(quads[i].x == i + 3 && quads[i].z == i + 1 && quads[i].w == 200 + 2 * i);
        CHECK(pixels[i].x == 1 && pixels[i].y == i && pixels[i].w == 200 + i);
        CHECK(pairs[i].x == i && pairs[i].y == -i - 1);
        CHECK(triples[i].x == 200 + i && triples[i].y == 1 && triples[i].z == i);
    }

    auto particle = [](int i) {
        return Particle{(char)-i, i * 0.5, make_short3(1, 2, i * 3), {0, 2.0f * i}, i % 2 == 0};
    };
    Array<Particle> before(n, particle), after(n);
    advance<<<1, n>>>(before.device, after.device, particle(99));
    after.download();
    for (int i = 0; i < n; i++) {
        int source = i % 5 ? i : 99;
        CHECK(after[i].mass == source * 2.5 && after[i].cell.z == source * 2);
        CHECK(after[i].tag == -source && after[i].cell.y == 2 && after[i].alive == source % 2);
    }

    Table table{2};
    for (int i = 0; i < 900; i++) table.entries[i] = i * 7;
    Array<int> out(n);
    look_up<<<1, n>>>(-3, table, -300, 1e6, out.device);
    CHECK_EACH(out, scramble(i) % 900 * 28 - 303 + 1000000);
    overwrite<<<1, n>>>(table, out.device);
    CHECK_EACH(out, i % 2 ? (i - 1) * 7 : -1);
    in_place<<<1, n>>>(table, out.device);
    CHECK_EACH(out, (899 - i) * 7);
}
