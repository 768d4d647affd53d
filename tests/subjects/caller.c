// Does what each argument says. squares.cu is linked in, or comes from `open=LIBRARY`.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef LINKED
int squares(void), runtime_version(void), cudaLookAlike(void), squares_at_load(void);
#define CALL(name) name()
#else
#define CALL(name) ((int (*)(void))dlsym(library, #name))()
#endif

static void *library;
static volatile int stopping;
static int child_signals;

static void count_child_signal(int number) { child_signals++; }

static void *keep_calling(void *unused) {
    while (!stopping) {
        free(malloc(1 << 12));
        if (CALL(squares) != 0) abort();
    }
    return NULL;
}

static void stay_busy_until_a_line_comes(void) {
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, keep_calling, NULL);
    puts("busy");
    getchar();
    stopping = 1;
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
}

static void take_termination_by_waiting(void) {
    sigset_t wanted;
    int number;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &wanted, NULL);
    kill(getpid(), SIGTERM);
    usleep(50000);  // Time for a thread that does not block it to take it.
    sigwait(&wanted, &number);
    printf("signal %d\n", number);
}

static int opened;

static void *open_and_tell(void *path) {
    usleep(20000);
    library = dlopen(path, RTLD_NOW);
    return eventfd_write(opened, 1), NULL;
}

// `epoll_wait` fails with EINTR if a tracer so much as stops this thread.
static void open_in_another_thread(const char *path) {
    pthread_t thread;
    struct epoll_event event = {EPOLLIN};
    int waiter = epoll_create(1);
    epoll_ctl(waiter, EPOLL_CTL_ADD, opened = eventfd(0, 0), &event);
    pthread_create(&thread, NULL, open_and_tell, (void *)path);
    printf("woken %d\n", epoll_wait(waiter, &event, 1, -1));
    pthread_join(thread, NULL);
}

static void go_on_in_a_child(void) {
    int status;
    if (fork() == 0) return;
    wait(&status);
    exit(WIFEXITED(status) ? WEXITSTATUS(status) : 99);
}

static void *churn(void *unused) {
    double sum = 0, steps = 0;
    for (; !stopping; steps++, sum += 2) free(malloc(1 << 12));
    if (sum != 2 * steps) abort();
    return NULL;
}

static void stop(int number) { stopping = 1; }

// Two threads make `malloc` take its lock.
static void never_sleep_until_terminated(void) {
    pthread_t thread;
    signal(SIGTERM, stop);
    pthread_create(&thread, NULL, churn, NULL);
    puts("busy");
    churn(NULL);
    pthread_join(thread, NULL);
}

static sigjmp_buf recovery;

static void recover(int number) { siglongjmp(recovery, 1); }

static void *keep_faulting(void *nowhere) {
    signal(SIGSEGV, recover);
    sigsetjmp(recovery, 1);
    usleep(500);
    return *(void *volatile *)nowhere;
}

// As a garbage collector does.
static void fault_and_recover_in_another_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, keep_faulting, NULL);
    usleep(2000);
}

// Runs `script` in a shell, with no environment and only the standard streams.
static void start_bare(const char *way, char *script) {
    char *words[] = {"sh", "-c", script, NULL}, *none[] = {NULL};
    pid_t child;
    clearenv();
    closefrom(3);
#define BY(name, ...) if (strcmp(way, #name) == 0) name(__VA_ARGS__)
    BY(execv, "/bin/sh", words);
    BY(execve, "/bin/sh", words, none);
    BY(execvp, "sh", words);
    BY(execvpe, "sh", words, none);
    BY(fexecve, open("/bin/sh", O_RDONLY), words, none);
    BY(execl, "/bin/sh", "sh", "-c", script, "0", "1", "2", "3", NULL);
    BY(execlp, "sh", "sh", "-c", script, NULL);
    BY(execle, "/bin/sh", "sh", "-c", script, "0", "1", NULL, none);
    BY(posix_spawn, &child, "/bin/sh", NULL, NULL, words, none);
    BY(posix_spawnp, &child, "sh", NULL, NULL, words, none);
    BY(system, script);
    BY(popen, script, "w");
    wait(NULL);
}

static void obey(const char *word, const char *value) {
#define ON(text) if (strncmp(word, text, strlen(text)) == 0)
    ON("squares") printf("squares %d\n", CALL(squares));
    ON("version") printf("version %d\n", CALL(runtime_version));
    ON("look-alike") printf("look-alike %d\n", CALL(cudaLookAlike));
    ON("at-load") printf("at-load %d\n", CALL(squares_at_load));
    ON("open=") if (!(library = dlopen(value, RTLD_NOW))) puts(dlerror());
    ON("open-in-thread=") open_in_another_thread(value);
    ON("close") dlclose(library);
    ON("fork") go_on_in_a_child();
    ON("pause") puts("paused"), getchar();
    ON("busy") stay_busy_until_a_line_comes();
    ON("end-main-thread") setvbuf(stdout, NULL, _IOFBF, 1024), puts("flushed"), pthread_exit(NULL);
    ON("keep-faulting") fault_and_recover_in_another_thread();
    ON("never-sleep") never_sleep_until_terminated();
    ON("start-bare=") start_bare(value, strdup(getenv("SCRIPT")));
    ON("sigwait") take_termination_by_waiting();
    ON("watch-children") signal(SIGCHLD, count_child_signal);
    ON("children") printf("children %d %d\n", child_signals, wait(NULL));
    ON("getenv=") printf("%s\n", getenv(value));
    ON("name") puts(program_invocation_short_name);
    ON("raise=") raise(atoi(value));
    ON("exit=") exit(atoi(value));
}

int main(int count, char **words) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int i = 1; i < count; i++) obey(words[i], strchrnul(words[i], '=') + 1);
    return 0;
}
