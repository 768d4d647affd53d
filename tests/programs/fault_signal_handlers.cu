// stderr: illegal
// not on gpus: the fault is the driver's to report, and ROCm ends the process for it
// The program's own SIGSEGV handlers get its faults and never a kernel's, whenever it sets them.
#include "check.h"

#include <csetjmp>
#include <csignal>

__global__ void load(const int *source, int *out) { out[threadIdx.x] = source[threadIdx.x]; }

static sigjmp_buf recovery;
static struct sigaction displaced;
static volatile int first_calls, second_calls;

static void first(int, siginfo_t *, void *) {
    first_calls = first_calls + 1;
    siglongjmp(recovery, 1);
}

static void second(int number, siginfo_t *information, void *context) {
    second_calls = second_calls + 1;
    displaced.sa_sigaction(number, information, context);
}

static void install(void (*handler)(int, siginfo_t *, void *)) {
    struct sigaction action = {};
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO;
    OK(sigaction(SIGSEGV, &action, &displaced));
}

static void fault_on_the_host() {
    int *volatile nowhere = nullptr;
    if (!sigsetjmp(recovery, 1)) *nowhere = 1;
}

int main() {
    install(first);
    Array<int> in(32), out(32);
    load<<<1, 32>>>(in.device, out.device);
    FINISH();
    fault_on_the_host();
    CHECK_EQUAL(first_calls, 1);

    install(second);
    load<<<1, 32>>>(in.device, out.device);
    FINISH();
    fault_on_the_host();
    CHECK_EQUAL(second_calls, 1);
    CHECK_EQUAL(first_calls, 2);

    load<<<1, 32>>>(nullptr, out.device);
    CHECK_EQUAL(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    CHECK_EQUAL(first_calls + second_calls, 3);
}
