// Plays NVIDIA's libcuda for driver.cpp. Its one kernel stores 41, so a test can tell who ran it.
#include <stdlib.h>
#include <string.h>

static int initialized;
static double device_milliseconds;

int cuInit(unsigned flags) { return initialized = 1, 0; }
int cuDeviceGetCount(int *count) { return *count = 1, initialized ? 0 : 3; }
int cuDevicePrimaryCtxRetain(void **context, int device) { return *context = &initialized, 0; }
int cuCtxSetCurrent(void *context) { return 0; }
int cuCtxGetCurrent(void **context) { return *context = &initialized, 0; }
int cuCtxPushCurrent_v2(void *context) { return 0; }
int cuMemGetInfo_v2(size_t *free, size_t *total) { return *free = 3e9, *total = 8e9, 0; }
int cuModuleLoadData(void **module, const void *image) { return *module = malloc(1), 0; }
int cuModuleGetFunction(char **function, void *module, char *name) { return !(*function = name); }
int cuFuncGetName(char **name, char *function) { return *name = function, 0; }
int cuMemAlloc_v2(void **place, size_t size) { return *place = malloc(size), 0; }
int cuMemcpyDtoH_v2(void *to, void *from, size_t size) { return memcpy(to, from, size), 0; }
int cuStreamIsCapturing(void *stream, int *status) { return *status = 0; }
int cuEventCreate(double **event, unsigned flags) { return *event = malloc(8), 0; }
int cuEventRecord(double *event, void *stream) { return *event = device_milliseconds, 0; }
int cuEventElapsedTime(float *time, double *start, double *end) { return *time = *end - *start, 0; }

int cuLaunchKernel(void *function, int gx, int gy, int gz, int bx, int by, int bz, int shared,
                   void *stream, int ***arguments, void **extra) {
    device_milliseconds += 1.5;
    return **arguments[0] = 41, 0;
}
