// __device__ and __constant__ variables: their initial values, and one copy for all kernels.
#include "check.h"

struct Setting {
    char letter;
    double scale;
    const char *name;
    int *target;
};

__device__ int counter = 40;
__device__ int table[100] = {5, 6, 7};
__device__ Setting settings[2] = {{'a', 1.5, "first", &counter}, {'b', -2, "second", table + 2}};
__constant__ float weights[64];
__constant__ short primes[5] = {2, 3, 5, 7, -11};

__global__ void write() {
    atomicAdd(&counter, 1);
    table[10 + threadIdx.x] = threadIdx.x;
}

__global__ void read(int *out) {
    int t = threadIdx.x;
    const Setting &setting = settings[t % 2];
    out[t] = counter + table[t] + *setting.target * setting.scale + setting.name[t % 5] +
             setting.letter + weights[t] + weights[3] + primes[t % 5];
}

__global__ void count_calls(int *out) {
    static int calls = 10;
    *out = ++calls;
}

int main() {
    Array<float> evens(64, [](int i) { return i * 2; });
    OK(cudaMemcpyToSymbol(weights, evens.host, sizeof weights));
    Array<int> out(64), calls(1);
    write<<<1, 50>>>();
    read<<<1, 64>>>(out.device);
    CHECK_EACH(out, [](int t) {
        int entry = t < 3 ? 5 + t : t >= 10 && t < 60 ? t - 10 : 0, prime[] = {2, 3, 5, 7, -11};
        int setting = t % 2 ? -14 + "second"[t % 5] + 'b' : 135 + "first"[t % 5] + 'a';
        return 90 + entry + setting + 2 * t + 6 + prime[t % 5];
    }(i));

    int value;
    OK(cudaMemcpyFromSymbol(&value, counter, sizeof value));
    CHECK_EQUAL(value, 90);
    for (int call = 1; call < 4; call++) {
        count_calls<<<1, 1>>>(calls.device);
        CHECK_EACH(calls, 10 + call);
    }
}
