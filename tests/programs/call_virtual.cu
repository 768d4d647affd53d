// One kernel constructs objects, a second calls their virtual functions and a third destroys them.
#include "check.h"

#include <new>

__device__ int destroyed;

struct Shape {
    __device__ virtual int area() const = 0;
    __device__ virtual void grow(int) {}
    __device__ virtual ~Shape() { atomicAdd(&destroyed, 1); }
};

struct Square : Shape {
    int side;
    __device__ Square(int side) : side(side) {}
    __device__ int area() const override { return side * side; }
    __device__ void grow(int amount) override { side += amount; }
};

// Its virtual function calls the same virtual function of another object.
struct Twice : Shape {
    Shape *inner;
    __device__ Twice(Shape *inner) : inner(inner) {}
    __device__ int area() const override { return 2 * inner->area(); }
};

struct Slot {
    alignas(8) char bytes[16];
};

__global__ void construct(Slot *slots) {
    int t = threadIdx.x;
    if (t % 3 == 0) new (&slots[t]) Square(t);
    else new (&slots[t]) Twice((Shape *)&slots[t - 1]);
}

__global__ void measure(Slot *slots, int *areas) {
    Shape *shape = (Shape *)&slots[threadIdx.x];
    shape->grow(2);
    __syncthreads();
    areas[threadIdx.x] = shape->area();
}

__global__ void destroy(Slot *slots) { ((Shape *)&slots[threadIdx.x])->~Shape(); }

int main() {
    Array<Slot> slots(75);
    Array<int> areas(75);
    construct<<<1, 75>>>(slots.device);
    measure<<<1, 75>>>(slots.device, areas.device);
    destroy<<<1, 75>>>(slots.device);
    CHECK_EACH(areas, (i / 3 * 3 + 2) * (i / 3 * 3 + 2) << i % 3);
    int count;
    OK(cudaMemcpyFromSymbol(&count, destroyed, sizeof count));
    CHECK_EQUAL(count, 75);
}
