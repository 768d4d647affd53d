// Preloaded, this shows Intel's OpenCL runtime, and nothing else, a machine with many cores. It
// runs no more groups at once than it sees cores, however long they wait.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { CORES = 64 };

static int is_runtime(void *caller) {
  Dl_info found;
  return dladdr(caller, &found) && strstr(found.dli_fname, "/intel-opencl/");
}

long __sysconf(int);

long sysconf(int name) {
  int counts_cores = name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF;
  return counts_cores && is_runtime(__builtin_return_address(0)) ? CORES : __sysconf(name);
}

int sched_getaffinity(pid_t thread, size_t size, cpu_set_t *cores) {
  memset(cores, 0, size);
  if (!is_runtime(__builtin_return_address(0)))
    return syscall(SYS_sched_getaffinity, thread, size, cores) < 0 ? -1 : 0;
  for (int core = 0; core < CORES; core++) CPU_SET_S(core, size, cores);
  return 0;
}
