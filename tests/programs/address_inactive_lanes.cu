// A lane that sits out a branch must not load, store, trap or divide in it.
#include "check.h"

#include <sys/mman.h>

__global__ void follow_valid(int *const *pointers, int *out) {
    int *pointer = pointers[threadIdx.x];
    if ((uintptr_t)pointer > 4096 && (uintptr_t)pointer % 4 == 0) out[threadIdx.x] = ++*pointer;
}

// No lane takes these branches, so even their uniform accesses must not happen.
__global__ void never_taken(const int *flags, int *null, int *out) {
    if (flags[threadIdx.x] == 1) out[threadIdx.x] = *null;
    if (flags[threadIdx.x] == 2) *null = 1;
    if (flags[threadIdx.x] == 3) atomicAdd(null, 1);
    if (flags[threadIdx.x] == 4) __trap();
    for (int k = 0; k < flags[threadIdx.x]; k++) out[threadIdx.x] += null[k];
}

__global__ void divide_where_safe(int *out, long long numerator, int zero) {
    int divisor = threadIdx.x % 4;
    if (divisor) out[threadIdx.x] = numerator / divisor + (int)numerator % divisor;
    if (threadIdx.x > 1000) out[threadIdx.x] = (int)numerator / zero;
}

__global__ void increment_window(int *data, int first, int n) {
    int i = (int)threadIdx.x - first;
    if (i >= 0 && i < n) data[i]++;
}

int main() {
    Array<int> targets(64, [](int i) { return i; }), out(64), flags(64);
    Array<int *> pointers(64, [&](int i) {
        return i % 3 == 0 ? targets.device + i : i % 3 == 1 ? nullptr : (int *)0xdead00000001;
    });
    follow_valid<<<1, 64>>>(pointers.device, out.device);
    never_taken<<<1, 64>>>(flags.device, nullptr, out.device);
    CHECK_EACH(out, i % 3 ? 0 : i + 1);

    Array<int> quotients(64);
    divide_where_safe<<<1, 64>>>(quotients.device, 101, 0);
    CHECK_EACH(quotients, i % 4 ? 101 / (i % 4) + 101 % (i % 4) : 0);

    // One page between two that cannot be touched: warps hang over both of its ends.
    char *pages = (char *)mmap(nullptr, 3 * 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int *page = (int *)(pages + 4096), *device;
    OK(mprotect(page, 4096, PROT_READ | PROT_WRITE));
    OK(cudaHostRegister(page, 4096, cudaHostRegisterMapped));
    OK(cudaHostGetDevicePointer(&device, page, 0));
    increment_window<<<1, 64>>>(device, 9, 10);
    increment_window<<<1, 64>>>(device + 1014, 0, 10);
    FINISH();
    for (int i = 0; i < 1024; i++) CHECK_EQUAL(page[i], i < 10 || i >= 1014);
}
