// What nvcc let pass and clang refuses.
#include "expect.h"

#define READ(name, to) asm volatile("mov.u32 %0, %" #name ";" : "=r"(to))

struct Complex {
  float re, im;
  __device__ Complex() { re = im = 0; }
};

template <class T> struct Doubler {
  __host__ __device__ T twice(T x);
  __device__ T *thrice(T *x);
};
template <class T> T Doubler<T>::twice(T x) { return 2 * x; }
template <class T> T *Doubler<T>::thrice(T *x) { return &(*x *= 3); }

__global__ void lenient(int *none);
void lenient(int *none) {
  __shared__ Complex one, many[2][16];
  many[threadIdx.x / 16][threadIdx.x % 16].im = one.re = 2;
  if (threadIdx.x != 31) return;
#pragma unroll
  int n = one.re + many[1][3].im;
  EXPECT(sizeof many == 256 && Doubler<int>().twice(n) == 8 && *Doubler<int>().thrice(&n) == 12);
  EXPECT(!(none > 0) && (int)(none + 1) == 4);
  unsigned lane, size, chosen;
  asm("mov.u32 %0, %laneid;" : "=r"(lane));
  READ(ntid.x, size);
  asm("{ .reg .pred %p1;\n"
      "  setp.eq.u32 %p1, %tid.x, %1; // :-)\n"
      "  selp.u32 %0, %%ntid.y, 7, %p1; }"
      : "=r"(chosen)
      : "r"(lane));
  asm volatile("{ .reg .u32 %%t; mov.u32 %%t, %tid.x; }");
  EXPECT(lane == 31 && size == 32 && chosen == 1);
}

main() {
  lenient<<<1, 32>>>(0);
  return report();
}
