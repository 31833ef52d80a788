// Stands for the CUDA driver. It checks each call, saves the module's text in $FOLDER, and does saxpy's work itself.
// $TROUBLE makes it find no "device", or "skip" the work.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_VALUE = 1, NO_DEVICE = 100, DEVICE = 7 };
#define REQUIRE(condition) if (!(condition)) return INVALID_VALUE

static int is_started, context, module, kernel;
static void *current;

static int has_trouble(const char *kind) { return !strcmp(getenv("TROUBLE"), kind); }

int cuInit(unsigned flags) {
  is_started = !flags;
  return has_trouble("device") ? NO_DEVICE : 0;
}

int cuGetErrorString(int status, const char **text) {
  *text = status == NO_DEVICE ? "there is no device" : NULL;
  return 0;
}

int cuDeviceGet(int *device, int ordinal) {
  REQUIRE(is_started && ordinal == 0);
  *device = DEVICE;
  return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  REQUIRE(device == DEVICE && (attribute == 75 || attribute == 76));
  *value = attribute == 75 ? 8 : 6;
  return 0;
}

int cuDevicePrimaryCtxRetain(void **handle, int device) {
  REQUIRE(device == DEVICE);
  *handle = &context;
  return 0;
}

int cuCtxSetCurrent(void *handle) { current = handle; return 0; }
int cuCtxSynchronize(void) { return 0; }

int cuModuleLoadData(void **handle, const char *text) {
  REQUIRE(current == &context);
  char path[4096];
  snprintf(path, sizeof path, "%s/loaded.ptx", getenv("FOLDER"));
  FILE *file = fopen(path, "w");
  fputs(text, file);
  *handle = &module;
  return fclose(file);
}

int cuModuleGetFunction(void **handle, void *owner, const char *name) {
  REQUIRE(owner == &module && !strcmp(name, "saxpy"));
  *handle = &kernel;
  return 0;
}

int cuMemAlloc_v2(void **address, size_t size) {
  REQUIRE(current == &context);
  *address = malloc(size);
  return 0;
}

int cuMemcpyHtoD_v2(void *to, const void *from, size_t size) { memcpy(to, from, size); return 0; }
int cuMemcpyDtoH_v2(void *to, const void *from, size_t size) { memcpy(to, from, size); return 0; }

int cuLaunchKernel(void *function, unsigned blocks, unsigned blocks_y, unsigned blocks_z, unsigned threads,
                   unsigned threads_y, unsigned threads_z, unsigned shared, void *stream, void **values, void **extra) {
  REQUIRE(function == &kernel && blocks_y * blocks_z * threads_y * threads_z == 1 && !shared && !stream && !extra);
  float a = *(float *)values[1], *x = *(float **)values[2], *y = *(float **)values[3];
  for (int i = 0; i < blocks * threads && i < *(int *)values[0] && !has_trouble("skip"); i++) y[i] += a * x[i];
  return 0;
}
