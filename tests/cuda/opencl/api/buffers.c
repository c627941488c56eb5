#include "check.h"

enum { N = 1 << 16 };
static int host[N], back[N];

static void copies(cl_mem a, cl_mem b) {
  OK(clEnqueueCopyBuffer(queue, a, b, 8, 0, 400, ALONE));
  SAME(int_at(b, 99), 101);
  SAME(clEnqueueCopyBuffer(queue, a, a, 0, 4, 8, ALONE), CL_MEM_COPY_OVERLAP);
  SAME(clEnqueueReadBuffer(queue, a, CL_TRUE, 4, sizeof host, back, ALONE), CL_INVALID_VALUE);

  /* A write that does not block sends what the read before it has brought. */
  OK(clEnqueueReadBuffer(queue, a, CL_FALSE, 40, 4, back, ALONE));
  OK(clEnqueueWriteBuffer(queue, b, CL_FALSE, 0, 4, back, ALONE));
  SAME(int_at(b, 0), 10);

  long pattern[] = {7, 8, 9, 10};
  OK(clEnqueueFillBuffer(queue, b, pattern, sizeof pattern, 32, sizeof host - 32, ALONE));
  SAME(int_at(b, 0) + 100 * int_at(b, 10) + 10000 * int_at(b, N - 2), 100810);
}

static void rectangles(cl_mem a, cl_mem b) {
  size_t *zero = SIZES(0, 0, 0), *region = SIZES(8, 2, 2);
  OK(clEnqueueReadBufferRect(queue, a, CL_TRUE, SIZES(4, 1, 1), zero, region, 40, 400, 0, 0, back, ALONE));
  SAME(memcmp(back, (int[]){111, 112, 121, 122, 211, 212, 221, 222}, 32), 0);
  OK(clEnqueueWriteBufferRect(queue, b, CL_TRUE, zero, SIZES(4, 0, 0), region, 0, 0, 16, 64, host, ALONE));
  SAME(int_at(b, 7), 22);
  /* Rows that lie between each other do not overlap. */
  OK(clEnqueueCopyBufferRect(queue, b, b, zero, SIZES(8, 0, 0), SIZES(8, 2, 1), 16, 0, 16, 0, ALONE));
  SAME(int_at(b, 7), 18);
  SAME(clEnqueueCopyBufferRect(queue, b, b, zero, SIZES(4, 0, 0), SIZES(8, 2, 1), 16, 0, 16, 0, ALONE),
       CL_MEM_COPY_OVERLAP);
}

static void maps(cl_kernel twice, cl_mem_flags flags, int *given) {
  cl_mem memory = MAKE(clCreateBuffer, context, flags, sizeof host, given);
  int *mapped = MAKE(clEnqueueMapBuffer, queue, memory, CL_TRUE, CL_MAP_WRITE, 400, 8, ALONE);
  if (given) SAME(mapped, given + 100);
  mapped[1] = 21;
  SAME(INFO(cl_uint, clGetMemObjectInfo, memory, CL_MEM_MAP_COUNT), 1);
  OK(clEnqueueUnmapMemObject(queue, memory, mapped, ALONE));
  SET(twice, 0, cl_mem, memory);
  OK(clEnqueueNDRangeKernel(queue, twice, 1, SIZES(101), SIZES(given ? 2 : 1), NULL, ALONE));
  mapped = MAKE(clEnqueueMapBuffer, queue, memory, CL_FALSE, CL_MAP_READ, 0, sizeof host, ALONE);
  OK(clFinish(queue));
  SAME(mapped[101], 42);
  if (given) SAME(mapped[102], 204);
  SAME(clEnqueueUnmapMemObject(queue, memory, mapped + 1, ALONE), CL_INVALID_VALUE);
  OK(clEnqueueUnmapMemObject(queue, memory, mapped, ALONE));
  OK(clReleaseMemObject(memory));
}

static void parts(cl_mem a) {
  cl_buffer_region region = {4096, 64};
  cl_mem part = MAKE(clCreateSubBuffer, a, 0, CL_BUFFER_CREATE_TYPE_REGION, &region), sum = buffer(4, NULL);
  SAME(INFO(size_t, clGetMemObjectInfo, part, CL_MEM_OFFSET), 4096);
  OK(clReleaseMemObject(a));
  /* Only the part must fit into constant memory. */
  cl_kernel add = build(SOURCE(kernel void add(constant int *c, global int *s) { *s = c[0] + c[15]; }), "add");
  SET(add, 0, cl_mem, part);
  SET(add, 1, cl_mem, sum);
  OK(clEnqueueTask(queue, add, ALONE));
  OK(clReleaseMemObject(part));
  SAME(int_at(sum, 0), 1024 + 1039);
}

int main(void) {
  start(NULL);
  for (int i = 0; i < N; i++) host[i] = i;
  MAKES(CL_INVALID_BUFFER_SIZE, clCreateBuffer, context, 0, 0, NULL);
  MAKES(CL_INVALID_HOST_PTR, clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 4, NULL);
  MAKES(CL_INVALID_VALUE, clCreateBuffer, context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, NULL);
  cl_mem hidden = MAKE(clCreateBuffer, context, CL_MEM_HOST_NO_ACCESS, 4, NULL);
  SAME(clEnqueueWriteBuffer(queue, hidden, CL_TRUE, 0, 4, host, ALONE), CL_INVALID_OPERATION);

  cl_mem a = buffer(sizeof host, host), b = buffer(sizeof host, NULL);
  copies(a, b);
  rectangles(a, b);
  cl_kernel twice = build(SOURCE(kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }), "twice");
  maps(twice, CL_MEM_ALLOC_HOST_PTR, NULL);
  maps(twice, CL_MEM_USE_HOST_PTR, host);
  parts(a);
  puts("ok");
}
