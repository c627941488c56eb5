#include "check.h"

int main(void) {
  start(NULL);
  cl_uint count;
  OK(clGetPlatformIDs(0, NULL, &count));
  SAME(count, 1);
  SAME(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ACCELERATOR, 0, NULL, &count), CL_DEVICE_NOT_FOUND);
  SAME(INFO(cl_platform_id, clGetDeviceInfo, device, CL_DEVICE_PLATFORM), platform);
  SAME(INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS), 3);
  char name[256];
  size_t size;
  OK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, &size));
  SAME(size, strlen(name) + 1);
  SAME(clGetDeviceInfo(device, CL_DEVICE_NAME, 1, name, NULL), CL_INVALID_VALUE);
  SAME(clGetDeviceInfo(device, 0, sizeof name, name, NULL), CL_INVALID_VALUE);

  cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
  cl_context other = MAKE(clCreateContextFromType, properties, CL_DEVICE_TYPE_DEFAULT, NULL, NULL);
  OK(clGetContextInfo(other, CL_CONTEXT_PROPERTIES, 0, NULL, &size));
  SAME(size, sizeof properties);
  SAME(INFO(cl_device_id, clGetContextInfo, other, CL_CONTEXT_DEVICES), device);
  OK(clRetainContext(other));
  SAME(INFO(cl_uint, clGetContextInfo, other, CL_CONTEXT_REFERENCE_COUNT), 2);
  properties[0] = 1;
  MAKES(CL_INVALID_PROPERTY, clCreateContext, properties, 1, &device, NULL, NULL);

  /* An object keeps its context alive, and stays in it. */
  cl_mem foreign = MAKE(clCreateBuffer, other, 0, 4, NULL);
  OK(clReleaseContext(other));
  OK(clReleaseContext(other));
  SAME(INFO(cl_context, clGetMemObjectInfo, foreign, CL_MEM_CONTEXT), other);
  SAME(clEnqueueReadBuffer(queue, foreign, CL_TRUE, 0, 4, name, ALONE), CL_INVALID_CONTEXT);

  SAME(INFO(cl_ulong, clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES), CL_QUEUE_PROFILING_ENABLE);
  MAKES(CL_INVALID_VALUE, clCreateCommandQueue, context, device, 1 << 20);
  puts("ok");
}
