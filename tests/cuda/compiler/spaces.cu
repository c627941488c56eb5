// Which memory a pointer points into.
#include "expect.h"

__device__ int global;
__constant__ int constant;

__device__ unsigned spaces(const void *p) {
  return __isGlobal(p) | __isShared(p) << 1 | __isLocal(p) << 2 | __isConstant(p) << 3;
}

__global__ void k() {
  __shared__ int shared[2];
  int local = 0;
  EXPECT(spaces(&global) == 1);
  EXPECT(spaces(shared) == 2);
  EXPECT(spaces(&local) == 4);
  EXPECT(spaces(&constant) == 8);
  const size_t address = __cvta_generic_to_shared(shared + 1);
  EXPECT(address < 16384 && __cvta_shared_to_generic(address) == shared + 1);
}

int main() {
  k<<<1, 1>>>();
  return report();
}
