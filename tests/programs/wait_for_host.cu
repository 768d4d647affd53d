// A launch returns at once, so a running kernel and the host can talk through mapped memory.
#include "check.h"

__global__ void double_requests(volatile int *request, volatile int *reply, int count) {
    for (int expected = 1; expected <= count; expected++) {
        while (*request != expected) {}
        *reply = expected * 2;
        __threadfence_system();
    }
}

int main() {
    volatile int *words;
    OK(cudaHostAlloc((void **)&words, 2 * sizeof(int), cudaHostAllocMapped));
    words[0] = words[1] = 0;
    double_requests<<<1, 1>>>(words, words + 1, 20);
    OK(cudaGetLastError());
    CHECK_EQUAL(cudaStreamQuery(0), cudaErrorNotReady);
    for (int request = 1; request <= 20; request++) {
        words[0] = request;
        while (words[1] != request * 2) {}
    }
    FINISH();
}
