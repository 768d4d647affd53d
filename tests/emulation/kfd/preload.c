// Puts the emulated driver in the kernel's place: it answers ioctls on a socket in $EMULATED_ROOT.
// libdrm would ask the kernel too, so its few answers are given here.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <libdrm/amdgpu.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

// A connection for each call, so that a thread that waits for an event holds up no other.
static int ask_driver(unsigned long request, void *argument) {
  struct sockaddr_un driver = {AF_UNIX};
  snprintf(driver.sun_path, sizeof driver.sun_path, "%s/driver", getenv("EMULATED_ROOT"));
  unsigned long question[] = {request, (unsigned long)argument};
  int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), error = EIO;
  if (TEMP_FAILURE_RETRY(connect(connection, &driver, sizeof driver)) == 0 &&
      send(connection, question, sizeof question, MSG_NOSIGNAL) > 0)
    TEMP_FAILURE_RETRY(recv(connection, &error, sizeof error, 0));
  close(connection);
  errno = error;
  return error ? -1 : 0;
}

int ioctl(int file, unsigned long request, ...) {
  va_list rest;
  va_start(rest, request);
  void *argument = va_arg(rest, void *);
  va_end(rest);
  if (_IOC_TYPE(request) == 'K' && _IOC_SIZE(request)) return ask_driver(request, argument);
  return syscall(SYS_ioctl, file, request, argument);
}

int drmOpenRender(int minor) { return open("/dev/zero", O_RDWR | O_CLOEXEC); }

int amdgpu_device_initialize(int file, uint32_t *major, uint32_t *minor,
                             amdgpu_device_handle *device) {
  *major = 3;
  *minor = 57;
  *device = (amdgpu_device_handle)(long)fcntl(file, F_DUPFD_CLOEXEC, 1);
  return 0;
}

int amdgpu_device_get_fd(amdgpu_device_handle device) { return (long)device; }

int amdgpu_device_deinitialize(amdgpu_device_handle device) { return close((long)device); }

const char *amdgpu_get_marketing_name(amdgpu_device_handle device) { return "Emulated AMD GPU"; }

int amdgpu_query_gpu_info(amdgpu_device_handle device, struct amdgpu_gpu_info *info) {
  *info = (struct amdgpu_gpu_info){.family_id = atoi(getenv("EMULATED_FAMILY"))};
  info->gpu_counter_freq = 100000;  // kHz
  return 0;
}
