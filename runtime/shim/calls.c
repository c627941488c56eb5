/* The calls that need more than forwarding: those that keep state for a host thread, return no
   status, or take structures or floats by value. The rest are generated after this file. */
#ifndef SOCKET_VARIABLE /* Compiled alone, as by a linter. */
#define RUNTIME_ERRORS
#define DRIVER_ERRORS
#include "opencl.c" /* NOLINT(bugprone-suspicious-include) */
#endif

/* NOLINTBEGIN(bugprone-reserved-identifier) */
/* The device waits for a stream's callback, which therefore may make no call. */
#define DRIVER(name, ...) (is_listener ? NOT_PERMITTED : FORWARD(name, __VA_ARGS__))
#define RUNTIME(name, ...) remember(DRIVER(name, __VA_ARGS__))

enum { INVALID_VALUE = 1, MISSING_CONFIGURATION = 52, NOT_READY = 600, NOT_PERMITTED = 800, UNKNOWN = 999 };
enum { PER_THREAD_STREAM = 2 };
enum { NESTED_LAUNCHES = 16, PARAMETER_BYTES = 4096 };

struct dim3 {
  unsigned x, y, z;
};

struct extent {
  word width, height, depth;
};

struct pitched {
  word pointer, pitch, width, height;
};

struct format {
  int x, y, z, w, kind;
};

struct configuration {
  struct dim3 grid, block;
  word shared, stream;
};

static __thread int last_error;
/* A stack, because a launch's arguments may launch kernels. */
static __thread struct configuration configurations[NESTED_LAUNCHES];
static __thread int configured;
static __thread char parameters[PARAMETER_BYTES];
static __thread word parameter_bytes;

static int remember(int error) {
  if (error != 0 && error != NOT_READY) last_error = error;
  return error;
}

EXPORT int cudaPeekAtLastError(void) { return last_error; }

EXPORT int cudaGetLastError(void) {
  int error = last_error;
  last_error = 0;
  return error;
}

EXPORT const char *cudaGetErrorString(int error) {
#define FERMISIM_ERROR(name, number, text) if (error == (number)) return text;
  RUNTIME_ERRORS
#undef FERMISIM_ERROR
  (void)error;
  return "unrecognized error code";
}

EXPORT const char *cudaGetErrorName(int error) {
#define FERMISIM_ERROR(name, number, text) if (error == (number)) return #name;
  RUNTIME_ERRORS
#undef FERMISIM_ERROR
  return cudaGetErrorString(error);
}

EXPORT int cuGetErrorName(int error, const char **found) {
  *found = NULL;
#define FERMISIM_ERROR(name, number) if (error == (number)) *found = #name;
  DRIVER_ERRORS
#undef FERMISIM_ERROR
  (void)error;
  return *found ? 0 : INVALID_VALUE;
}

EXPORT int cuGetErrorString(int error, const char **found) {
  int status = cuGetErrorName(error, found);
  if (status == 0) *found = cudaGetErrorString(error);
  return status;
}

EXPORT word __cudaRegisterFatBinary(void *wrapper) {
  /* Device code is linked with the rest of its own program or shared library. */
  Dl_info binary = {.dli_fname = ""};
  dladdr(wrapper, &binary);
  DRIVER("__cudaRegisterFatBinary", (word)wrapper, (word)binary.dli_fbase, (word)binary.dli_fname);
  return (word)wrapper;
}

EXPORT void __cudaRegisterFatBinaryEnd(void) {}

EXPORT void __cudaUnregisterFatBinary(void) {}

EXPORT char __cudaInitModule(void) { return 1; }

EXPORT int __cudaGetKernel(word *kernel, word function) {
  *kernel = function;
  return 0;
}

EXPORT int __cudaPushCallConfiguration(struct dim3 grid, struct dim3 block, word shared, word stream) {
  if (configured == NESTED_LAUNCHES) return remember(UNKNOWN);
  configurations[configured++] = (struct configuration){grid, block, shared, stream};
  return 0;
}

EXPORT int __cudaPopCallConfiguration(struct dim3 *grid, struct dim3 *block, word *shared, word *stream) {
  struct configuration top = {{0, 0, 0}, {0, 0, 0}, 0, 0};
  int status = configured == 0 ? remember(MISSING_CONFIGURATION) : 0;
  if (status == 0) top = configurations[--configured];
  *grid = top.grid, *block = top.block, *shared = top.shared, *stream = top.stream;
  return status;
}

#define SHAPE(grid, block) (grid).x, (grid).y, (grid).z, (block).x, (block).y, (block).z

EXPORT int cudaLaunchKernel(word kernel, struct dim3 grid, struct dim3 block, word arguments, word shared, word stream) {
  return RUNTIME("cudaLaunchKernel", kernel, SHAPE(grid, block), shared, stream, arguments);
}

EXPORT int __cudaLaunchKernel(word kernel, struct dim3 grid, struct dim3 block, word arguments, word shared, word stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared, stream);
}

EXPORT int cudaConfigureCall(struct dim3 grid, struct dim3 block, word shared, word stream) {
  parameter_bytes = 0;
  return __cudaPushCallConfiguration(grid, block, shared, stream);
}

EXPORT int cudaSetupArgument(const char *argument, word bytes, word offset) {
  if (bytes > PARAMETER_BYTES || offset > PARAMETER_BYTES - bytes) return remember(INVALID_VALUE);
  for (word i = 0; i < bytes; i++) parameters[offset + i] = argument[i];
  if (parameter_bytes < offset + bytes) parameter_bytes = offset + bytes;
  return 0;
}

EXPORT int cudaLaunch(word kernel) {
  if (configured == 0) return remember(MISSING_CONFIGURATION);
  struct configuration top = configurations[--configured];
  return RUNTIME("cudaLaunch", kernel, SHAPE(top.grid, top.block), top.shared, top.stream,
                 (word)parameters, parameter_bytes);
}

EXPORT int cuParamSetf(word kernel, int offset, float value) {
  return DRIVER("cuParamSetv", kernel, offset, (word)&value, sizeof value);
}

EXPORT struct format cudaCreateChannelDesc(int x, int y, int z, int w, int kind) {
  return (struct format){x, y, z, w, kind};
}

EXPORT int cudaMalloc3D(word made, struct extent size) {
  return RUNTIME("cudaMalloc3D", made, size.width, size.height, size.depth);
}

EXPORT int cudaMalloc3DArray(word made, word format, struct extent size, unsigned flags) {
  return RUNTIME("cudaMalloc3DArray", made, format, size.width, size.height, size.depth, flags);
}

#define FILLED(to, value, size) \
  (to).pointer, (to).pitch, (to).height, value, (size).width, (size).height, (size).depth

EXPORT int cudaMemset3D(struct pitched to, int value, struct extent size) {
  return RUNTIME("cudaMemset3D", FILLED(to, value, size));
}

EXPORT int cudaMemset3DAsync(struct pitched to, int value, struct extent size, word stream) {
  return RUNTIME("cudaMemset3DAsync", FILLED(to, value, size), stream);
}

/* With a default stream for each thread, programs call these instead. */
static word or_own(word stream) { return stream ? stream : PER_THREAD_STREAM; }

EXPORT int __cudaPushCallConfiguration_ptsz(struct dim3 grid, struct dim3 block, word shared, word stream) {
  return __cudaPushCallConfiguration(grid, block, shared, or_own(stream));
}

EXPORT int cudaConfigureCall_ptsz(struct dim3 grid, struct dim3 block, word shared, word stream) {
  return cudaConfigureCall(grid, block, shared, or_own(stream));
}

EXPORT int cudaLaunchKernel_ptsz(word kernel, struct dim3 grid, struct dim3 block, word arguments, word shared, word stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared, or_own(stream));
}

EXPORT int __cudaLaunchKernel_ptsz(word kernel, struct dim3 grid, struct dim3 block, word arguments, word shared, word stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared, or_own(stream));
}

EXPORT int cudaLaunch_ptsz(word kernel) {
  if (configured > 0) configurations[configured - 1].stream = or_own(configurations[configured - 1].stream);
  return cudaLaunch(kernel);
}

EXPORT int cudaMemset3D_ptds(struct pitched to, int value, struct extent size) {
  return RUNTIME("cudaMemset3D_ptds", FILLED(to, value, size));
}

EXPORT int cudaMemset3DAsync_ptsz(struct pitched to, int value, struct extent size, word stream) {
  return cudaMemset3DAsync(to, value, size, or_own(stream));
}
/* NOLINTEND(bugprone-reserved-identifier) */
