/* What OpenCL's calls need besides forwarding. The calls and their tables are generated after it,
   so a linter sees no use of some functions here. */
#ifndef SOCKET_VARIABLE /* Compiled alone, as by a linter. */
#include "clocks.c" /* NOLINT(bugprone-suspicious-include) */
#define OPENCL_CALLS 1
#endif

struct opencl_call {
  const char *name;
  void *function;
};

/* The first is in the order in which a loader expects the calls. */
static void *const opencl_dispatch[OPENCL_CALLS];
static const struct opencl_call opencl_calls[OPENCL_CALLS];

static word object_header(void) { return (word)opencl_dispatch; }

static void *own_clGetExtensionFunctionAddress(const char *name) {
  if (name && strcmp(name, "clIcdGetPlatformIDsKHR") == 0) name = "clGetPlatformIDs";
  for (int i = 0; name && i < OPENCL_CALLS; i++) {
    if (opencl_calls[i].name && strcmp(name, opencl_calls[i].name) == 0) return opencl_calls[i].function;
  }
  return NULL;
}

__attribute__((unused)) static void *own_clGetExtensionFunctionAddressForPlatform(word platform, const char *name) {
  int is_ours = platform && FORWARD("clUnloadPlatformCompiler", platform) == 0;
  return is_ours ? own_clGetExtensionFunctionAddress(name) : NULL;
}

/* What a call returns that makes an object. */
__attribute__((unused)) static word made_or_failed(word made, int status, int *code) {
  if (code) *code = status;
  return made;
}
