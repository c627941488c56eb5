/* What the programs in this folder share. Each checks itself, on any platform, and prints "ok". */
#pragma once
#define CL_TARGET_OPENCL_VERSION 120
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void same(long long found, long long wanted, const char *what, int line) {
  if (found == wanted) return;
  printf("line %d: %s is %lld, not %lld\n", line, what, found, wanted);
  exit(1);
}

#define SAME(found, wanted) same((long long)(found), (long long)(wanted), #found, __LINE__)
#define OK(call) SAME(call, CL_SUCCESS)
/* For a call that makes an object. The last argument, the pointer to its status, is added. */
#define MAKES(wanted, call, ...)                         \
  ({                                                     \
    cl_int status = 1;                                   \
    __auto_type made = call(__VA_ARGS__, &status);       \
    same(status, wanted, #call, __LINE__);               \
    same(!made, status != 0, "being null", __LINE__);    \
    made;                                                \
  })
#define MAKE(...) MAKES(CL_SUCCESS, __VA_ARGS__)
#define INFO(type, call, ...)                            \
  ({                                                     \
    type value;                                          \
    OK(call(__VA_ARGS__, sizeof(type), &value, NULL));   \
    value;                                               \
  })
#define SIZES(...) ((size_t[]){__VA_ARGS__})
#define SOURCE(...) #__VA_ARGS__
#define ALONE 0, NULL, NULL
#define SET(kernel, index, type, value) OK(clSetKernelArg(kernel, index, sizeof(type), &(type[]){value}))

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static inline cl_command_queue new_queue(cl_command_queue_properties properties) {
  return MAKE(clCreateCommandQueue, context, device, properties);
}

static inline void start(const cl_context_properties *properties) {
  OK(clGetPlatformIDs(1, &platform, NULL));
  OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = MAKE(clCreateContext, properties, 1, &device, NULL, NULL);
  queue = new_queue(CL_QUEUE_PROFILING_ENABLE);
}

static inline cl_program from_source(const char *source) {
  return MAKE(clCreateProgramWithSource, context, 1, &source, NULL);
}

static inline cl_kernel build(const char *source, const char *name) {
  cl_program program = from_source(source);
  OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
  cl_kernel kernel = MAKE(clCreateKernel, program, name);
  OK(clReleaseProgram(program));
  return kernel;
}

static inline cl_mem buffer(size_t bytes, void *values) {
  return MAKE(clCreateBuffer, context, values ? CL_MEM_COPY_HOST_PTR : 0, bytes, values);
}

static inline int int_at(cl_mem memory, size_t index) {
  int value;
  OK(clEnqueueReadBuffer(queue, memory, CL_TRUE, index * sizeof value, sizeof value, &value, ALONE));
  return value;
}

static inline void run(cl_kernel kernel, size_t items) {
  OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, ALONE));
}
