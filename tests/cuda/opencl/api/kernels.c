#include "check.h"

static const char *const KERNELS = SOURCE(
    typedef struct { char c; long l; } Pair;
    kernel void place(global int *out) {
      size_t n = 0;
      for (int d = 2; d >= 0; d--) n = n * get_global_size(d) + get_global_id(d) - get_global_offset(d);
      out[n] = get_global_id(0) + 1000 * get_global_id(1) + 100000 * get_global_id(2) + 10000000 * get_work_dim();
    }
    __attribute__((reqd_work_group_size(4, 1, 1)))
    kernel void mix_up(global int *restrict out, local int *shared, Pair pair, float3 v, short s, global int *none) {
      shared[get_local_id(0)] = get_local_id(0);
      barrier(CLK_LOCAL_MEM_FENCE);
      out[get_local_id(0)] = shared[3 - get_local_id(0)] + pair.c + pair.l + (int)v.z + s + (none == 0);
    });

static void ranges(cl_kernel place) {
  enum { MANY = 70001 };
  cl_mem out = buffer(sizeof(int) * MANY, NULL);
  SAME(clEnqueueTask(queue, place, ALONE), CL_INVALID_KERNEL_ARGS);
  SET(place, 0, cl_mem, out);
  OK(clEnqueueNDRangeKernel(queue, place, 3, SIZES(5, 6, 7), SIZES(4, 6, 3), SIZES(2, 3, 1), ALONE));
  SAME(int_at(out, 71), 30911008);
  /* A prime size, and so more groups than a grid of CUDA's has. */
  run(place, MANY);
  SAME(int_at(out, MANY - 1), 10000000 + MANY - 1);
  SAME(clEnqueueNDRangeKernel(queue, place, 1, NULL, SIZES(10), SIZES(4), ALONE), CL_INVALID_WORK_GROUP_SIZE);
  SAME(clEnqueueNDRangeKernel(queue, place, 4, NULL, SIZES(1, 1, 1, 1), NULL, ALONE), CL_INVALID_WORK_DIMENSION);
}

static void arguments(cl_kernel mix) {
  struct { cl_char c; cl_long l; } pair = {10, 200};
  cl_float3 v = {{0, 0, 3000}};
  cl_mem out = buffer(16, NULL);
  SET(mix, 0, cl_mem, out);
  SAME(clSetKernelArg(mix, 1, 0, NULL), CL_INVALID_ARG_SIZE);
  OK(clSetKernelArg(mix, 1, 16, NULL));
  OK(clSetKernelArg(mix, 2, sizeof pair, &pair));
  OK(clSetKernelArg(mix, 3, sizeof v, &v));
  SAME(clSetKernelArg(mix, 4, 4, &v), CL_INVALID_ARG_SIZE);
  SET(mix, 4, short, -20000);
  SET(mix, 5, cl_mem, NULL);
  SAME(clSetKernelArg(mix, 6, 4, &v), CL_INVALID_ARG_INDEX);
  SAME(clEnqueueNDRangeKernel(queue, mix, 1, NULL, SIZES(4), SIZES(2), ALONE), CL_INVALID_WORK_GROUP_SIZE);
  OK(clEnqueueNDRangeKernel(queue, mix, 1, NULL, SIZES(4), SIZES(4), ALONE));
  SAME(int_at(out, 0), 3 + 10 + 200 + 3000 - 20000 + 1);

  char text[64];
  OK(clGetKernelArgInfo(mix, 2, CL_KERNEL_ARG_TYPE_NAME, sizeof text, text, NULL));
  SAME(strcmp(text, "Pair"), 0);
  SAME(INFO(cl_uint, clGetKernelArgInfo, mix, 1, CL_KERNEL_ARG_ADDRESS_QUALIFIER), CL_KERNEL_ARG_ADDRESS_LOCAL);
  SAME(INFO(cl_ulong, clGetKernelArgInfo, mix, 0, CL_KERNEL_ARG_TYPE_QUALIFIER), CL_KERNEL_ARG_TYPE_RESTRICT);
  size_t required[3];
  OK(clGetKernelWorkGroupInfo(mix, NULL, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required, NULL));
  SAME(required[0], 4);
}

int main(void) {
  start(NULL);
  cl_program program = from_source(KERNELS);
  OK(clBuildProgram(program, 0, NULL, "-cl-kernel-arg-info", NULL, NULL));
  ranges(MAKE(clCreateKernel, program, "place"));
  arguments(MAKE(clCreateKernel, program, "mix_up"));
  puts("ok");
}
