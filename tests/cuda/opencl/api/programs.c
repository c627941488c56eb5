#include "check.h"
#include <semaphore.h>

static void post(cl_program program, void *data) { sem_post(data); }

static int result_of(cl_program program) {
  cl_kernel kernel;
  OK(clCreateKernelsInProgram(program, 1, &kernel, NULL));
  cl_mem out = buffer(4, NULL);
  SET(kernel, 0, cl_mem, out);
  run(kernel, 1);
  OK(clReleaseKernel(kernel));
  return int_at(out, 0);
}

static cl_program through_binary(cl_program program) {
  size_t size = INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
  const unsigned char *binary = malloc(size);
  OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
  cl_program copy = MAKE(clCreateProgramWithBinary, context, 1, &device, &size, &binary, NULL);
  free((void *)binary);
  return copy;
}

static void builds(void) {
  const char *strings[] = {"kernel void k(global int *out) {rubbish", "*out = VALUE; }"};
  cl_program program = MAKE(clCreateProgramWithSource, context, 2, strings, SIZES(32, 0));
  MAKES(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel, program, "k");
  SAME(clBuildProgram(program, 0, NULL, "-no-such-option", NULL, NULL), CL_INVALID_BUILD_OPTIONS);
  SAME(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
  char log[4096];
  OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
  SAME(strstr(log, ":1:") && strstr(log, "VALUE"), 1);
  SAME(INFO(cl_int, clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS), CL_BUILD_ERROR);

  sem_t built;
  sem_init(&built, 0, 0);
  OK(clBuildProgram(program, 1, &device, "-D VALUE=6", post, &built));
  sem_wait(&built);
  SAME(result_of(program), 6);
  MAKES(CL_INVALID_KERNEL_NAME, clCreateKernel, program, "K");
  cl_program copy = through_binary(program);
  OK(clBuildProgram(copy, 0, NULL, NULL, NULL, NULL));
  SAME(result_of(copy), 6);

  MAKE(clCreateKernel, copy, "k");
  SAME(clBuildProgram(copy, 0, NULL, NULL, NULL, NULL), CL_INVALID_OPERATION);
  const unsigned char *rubbish = (const unsigned char *)".version of nothing";
  MAKES(CL_INVALID_BINARY, clCreateProgramWithBinary, context, 1, &device, SIZES(19), &rubbish, NULL);
}

static void links(void) {
  cl_program header = from_source("void square(int *x);\n#define START 7");
  cl_program user = from_source("#include \"square.h\"\n" SOURCE(kernel void k(global int *out) {
    int x = START;
    square(&x);
    *out = x;
  }));
  cl_program helper = from_source("void square(int *x) { *x *= *x; }");
  const char *name = "square.h";
  OK(clCompileProgram(user, 0, NULL, NULL, 1, &header, &name, NULL, NULL));
  OK(clCompileProgram(helper, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
  cl_program library = MAKE(clLinkProgram, context, 0, NULL, "-create-library", 1, &helper, NULL, NULL);
  SAME(INFO(cl_uint, clGetProgramBuildInfo, library, device, CL_PROGRAM_BINARY_TYPE), CL_PROGRAM_BINARY_TYPE_LIBRARY);
  cl_program parts[] = {user, library};
  SAME(result_of(MAKE(clLinkProgram, context, 0, NULL, NULL, 2, parts, NULL, NULL)), 49);
  cl_int status;
  clLinkProgram(context, 0, NULL, NULL, 1, parts, NULL, NULL, &status);
  SAME(status, CL_LINK_PROGRAM_FAILURE);
}

int main(void) {
  start(NULL);
  builds();
  links();
  puts("ok");
}
