/* The calls that came after CUDA 4.2 and need more than forwarding. It follows calls.c. */
#ifndef SOCKET_VARIABLE /* Compiled alone, as by a linter. */
#include "calls.c" /* NOLINT(bugprone-suspicious-include) */
#endif
#include <signal.h>

enum { NOT_SUPPORTED = 801, PAGE_BYTES = 4096 };

/* The largest allocation of managed memory that the device has refused. */
static word refused_bytes;

static void stop_at_refused_memory(int number, siginfo_t *fault, void *context) {
  (void)context;
  if ((word)fault->si_addr < refused_bytes + PAGE_BYTES) {
    fflush(stdout);
    fputs("error: the program is stopped, since it uses the managed memory that it did not get\n", stderr);
    _exit(1);
  }
  signal(number, SIG_DFL);
}

/* Few programs check this call, so the null pointer that a refusal leaves must not crash them. */
EXPORT int cudaMallocManaged(word made, word bytes, unsigned flags) {
  int status = RUNTIME("cudaMallocManaged", made, bytes, flags);
  if (status == NOT_SUPPORTED) {
    struct sigaction action = {.sa_sigaction = stop_at_refused_memory, .sa_flags = SA_SIGINFO};
    if (refused_bytes < bytes) refused_bytes = bytes;
    sigaction(SIGSEGV, &action, NULL);
  }
  return status;
}

EXPORT int cudaLaunchCooperativeKernel(word kernel, struct dim3 grid, struct dim3 block, word arguments, word shared, word stream) {
  return RUNTIME("cudaLaunchCooperativeKernel", kernel, SHAPE(grid, block), shared, stream, arguments);
}

EXPORT int cudaLaunchCooperativeKernel_ptsz(word kernel, struct dim3 grid, struct dim3 block, word arguments, word shared, word stream) {
  return cudaLaunchCooperativeKernel(kernel, grid, block, arguments, shared, or_own(stream));
}

/* NVTX. A range's handle is its number plus one, and each thread has a stack of them. */
enum { NESTED_RANGES = 256, ASCII_MESSAGE = 1 };
static __thread word pushed_ranges[NESTED_RANGES];
static __thread int pushed;

struct nvtx_attributes {
  uint16_t version, size;
  uint32_t category, colour_type, colour, payload_type, reserved;
  word payload;
  int32_t message_type;
  const char *message;
};

static const char *message_of(const struct nvtx_attributes *attributes) {
  return attributes && attributes->message_type == ASCII_MESSAGE ? attributes->message : NULL;
}

EXPORT word nvtxRangeStartA(const char *name) {
  word range = 0;
  DRIVER("nvtxRangeStartA", (word)&range, (word)name);
  return range;
}

EXPORT void nvtxRangeEnd(word range) { DRIVER("nvtxRangeEnd", range); }

EXPORT int nvtxRangePushA(const char *name) {
  if (pushed < NESTED_RANGES) pushed_ranges[pushed] = nvtxRangeStartA(name);
  return pushed++;
}

EXPORT int nvtxRangePop(void) {
  if (pushed == 0) return -1;
  if (--pushed < NESTED_RANGES) nvtxRangeEnd(pushed_ranges[pushed]);
  return pushed;
}

EXPORT void nvtxMarkA(const char *name) { nvtxRangeEnd(nvtxRangeStartA(name)); }

EXPORT word nvtxRangeStartEx(const struct nvtx_attributes *attributes) {
  return nvtxRangeStartA(message_of(attributes));
}

EXPORT int nvtxRangePushEx(const struct nvtx_attributes *attributes) {
  return nvtxRangePushA(message_of(attributes));
}

EXPORT void nvtxMarkEx(const struct nvtx_attributes *attributes) { nvtxMarkA(message_of(attributes)); }
