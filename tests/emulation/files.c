// Preloaded, this finds the files of GPUs' kernel drivers under $EMULATED_ROOT.
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// dlsym takes the loader's lock, which a thread that waits for the caller may hold.
static FILE *(*real_fopen)(const char *, const char *);
static DIR *(*real_opendir)(const char *);

__attribute__((constructor)) static void find_real_functions(void) {
  real_fopen = dlsym(RTLD_NEXT, "fopen");
  real_opendir = dlsym(RTLD_NEXT, "opendir");
}

static const char *redirect(const char *path, char buffer[PATH_MAX]) {
  static const char *const prefixes[] = {"/dev/kfd", "/sys/devices/virtual/kfd", "/dev/dri",
                                         "/sys/class/drm", "/sys/module/xe"};
  for (size_t i = 0; path && i < sizeof prefixes / sizeof *prefixes; i++)
    if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0) {
      snprintf(buffer, PATH_MAX, "%s%s", getenv("EMULATED_ROOT"), path);
      return buffer;
    }
  return path;
}
#define REDIRECT(path) redirect(path, (char[PATH_MAX]){0})

int open(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  int mode = va_arg(rest, int);
  va_end(rest);
  return syscall(SYS_openat, AT_FDCWD, REDIRECT(path), flags, mode);
}
int open64(const char *, int, ...) __attribute__((alias("open")));

int access(const char *path, int mode) {
  return syscall(SYS_faccessat, AT_FDCWD, REDIRECT(path), mode);
}

FILE *fopen(const char *path, const char *mode) {
  if (!real_fopen) find_real_functions();
  return real_fopen(REDIRECT(path), mode);
}

DIR *opendir(const char *path) {
  if (!real_opendir) find_real_functions();
  return real_opendir(REDIRECT(path));
}
