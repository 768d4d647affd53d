// CUDA beside the rest of a process: fork, threads, signals, and the way out of main.
// cases: fork | threads | signals | exit
// not native: NVIDIA's own threads take the signal, and one of its children fails to exit with 0.
#include "api.h"
#include <csignal>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

void *use_the_device(void *) {
    Array<int> array(1);
    store<<<1, 1, 0, cudaStreamPerThread>>>(array.device, 7);
    CHECK_EACH(array, 7);
    return nullptr;
}

template <class Work> void in_child(Work work) {
    pid_t child = fork();
    if (child == 0) work(), exit(0);
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

void a_child_has_a_device_only_if_its_parent_had_none() {
    in_child([] { use_the_device(nullptr); });
    use_the_device(nullptr);
    in_child([] {
        void *pointer;
        CHECK_EQUAL(cudaMalloc(&pointer, 4), cudaErrorInitializationError);
        CHECK_EQUAL(cudaDeviceSynchronize(), cudaErrorInitializationError);
    });
    use_the_device(nullptr);
}

long peak_kilobytes() {
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

void short_threads_with_small_stacks_leave_nothing() {
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 << 10);
    auto run = [&](int count) {
        for (int i = 0; i < count; i++) {
            pthread_t thread;
            OK(pthread_create(&thread, &small, use_the_device, nullptr));
            pthread_join(thread, nullptr);
        }
    };
    run(100);
    long before = peak_kilobytes();
    run(1000);
    CHECK(peak_kilobytes() - before < 8000);
}

void signals_go_to_the_applications_threads() {
    use_the_device(nullptr);
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &set, nullptr);
    kill(getpid(), SIGUSR1);
    usleep(20000);
    int received;
    CHECK(sigwait(&set, &received) == 0 && received == SIGUSR1);
}

struct FreedLate {
    void *pointer = nullptr;
    ~FreedLate() {
        cudaError_t status = pointer ? cudaFree(pointer) : cudaSuccess;
        if (status != cudaSuccess && status != cudaErrorCudartUnloading) _exit(1);
    }
} freed_late;

int main(int, char **words) {
    if (!strcmp(words[1], "fork")) a_child_has_a_device_only_if_its_parent_had_none();
    if (!strcmp(words[1], "threads")) short_threads_with_small_stacks_leave_nothing();
    if (!strcmp(words[1], "signals")) signals_go_to_the_applications_threads();
    if (!strcmp(words[1], "exit")) OK(cudaMalloc(&freed_late.pointer, 4));
}
