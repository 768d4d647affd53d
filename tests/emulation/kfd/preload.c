// Puts the emulated driver in the kernel's place: it answers ioctls on a socket in $EMULATED_ROOT.
// libdrm would ask the kernel too, so its few answers are given here.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <libdrm/amdgpu.h>
#include <libdrm/amdgpu_drm.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

enum { EXPORT_DMABUF = 0x24, MAP_AGAIN = 0xFF, FIRST_RENDER_MINOR = 128 };

struct amdgpu_bo {
  uint64_t handle;
  uint32_t gpu_index;
};
struct exporting {
  uint64_t handle;
  uint32_t flags, file;
};
static uint8_t gpu_index_of_file[1 << 16];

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

// The file holds the buffer's handle.
static int export_buffer(struct exporting *request) {
  request->file = memfd_create("dmabuf", MFD_CLOEXEC);
  return write(request->file, &request->handle, sizeof request->handle) > 0 ? 0 : -1;
}

int ioctl(int file, unsigned long request, ...) {
  va_list rest;
  va_start(rest, request);
  void *argument = va_arg(rest, void *);
  va_end(rest);
  if (_IOC_TYPE(request) != 'K' || !_IOC_SIZE(request))
    return syscall(SYS_ioctl, file, request, argument);
  return _IOC_NR(request) == EXPORT_DMABUF ? export_buffer(argument) : ask_driver(request, argument);
}

int drmOpenRender(int minor) {
  int file = open("/dev/zero", O_RDWR | O_CLOEXEC);
  gpu_index_of_file[file] = minor - FIRST_RENDER_MINOR;
  return file;
}

int drmCommandWriteRead(int file, unsigned long index, void *data, unsigned long size) { return 0; }

int amdgpu_device_initialize(int file, uint32_t *major, uint32_t *minor,
                             amdgpu_device_handle *device) {
  *major = 3;
  *minor = 57;
  *device = (amdgpu_device_handle)(long)fcntl(file, F_DUPFD_CLOEXEC, 1);
  gpu_index_of_file[(long)*device] = gpu_index_of_file[file];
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

int amdgpu_bo_import(amdgpu_device_handle device, enum amdgpu_bo_handle_type type, uint32_t file,
                     struct amdgpu_bo_import_result *result) {
  struct amdgpu_bo *buffer = result->buf_handle = malloc(sizeof *buffer);
  buffer->gpu_index = gpu_index_of_file[(long)device];
  return pread(file, &buffer->handle, sizeof buffer->handle, 0) > 0 ? 0 : -EINVAL;
}

int amdgpu_bo_export(amdgpu_bo_handle buffer, enum amdgpu_bo_handle_type type, uint32_t *name) {
  *name = buffer->handle;
  return 0;
}

int amdgpu_bo_free(amdgpu_bo_handle buffer) {
  free(buffer);
  return 0;
}

int amdgpu_bo_va_op(amdgpu_bo_handle buffer, uint64_t offset, uint64_t size, uint64_t address,
                    uint64_t permissions, uint32_t operation) {
  struct {
    uint64_t handle, address, size;
    uint32_t gpu_index, accessible;
  } request = {buffer->handle, address, size, buffer->gpu_index,
               operation == AMDGPU_VA_OP_MAP && permissions};
  return ask_driver(MAP_AGAIN, &request);
}
