// Calls through pointers, from a table, from the host and from another kernel.
#include "check.h"

using Operation = int (*)(int, int);

__device__ int add(int a, int b) { return a + b; }
__device__ int multiply(int a, int b) { return a * b; }
__device__ int common_divisor(int a, int b) {
    while (b) {
        int rest = a % b;
        a = b, b = rest;
    }
    return a;
}
__device__ int subtract(int a, int b) { return a - b; }

__device__ Operation table[] = {add, multiply, common_divisor};

__global__ void by_lane(int *out) { out[threadIdx.x] = table[threadIdx.x % 3](threadIdx.x, 12); }
__global__ void pick(Operation *chosen) { *chosen = subtract; }
__global__ void apply(Operation operation, int *out) {
    if (threadIdx.x % 2) out[threadIdx.x] = operation(threadIdx.x, 12);
}

int main() {
    Array<int> out(70), odd(70);
    const int divisors_of_12[] = {12, 1, 2, 3, 4, 1, 6, 1, 4, 3, 2, 1};
    by_lane<<<1, 70>>>(out.device);
    CHECK_EACH(out, i % 3 == 0 ? i + 12 : i % 3 == 1 ? i * 12 : divisors_of_12[i % 12]);

    Operation on_host[3];
    OK(cudaMemcpyFromSymbol(on_host, table, sizeof on_host));
    apply<<<1, 70>>>(on_host[1], odd.device);
    CHECK_EACH(odd, i % 2 * i * 12);

    Array<Operation> chosen(1);
    pick<<<1, 1>>>(chosen.device);
    apply<<<1, 70>>>(chosen.download()[0], odd.device);
    CHECK_EACH(odd, i % 2 * (i - 12));
}
