// The same vote on both sides of a branch, where an optimiser would like to make one of them.
#include <stdio.h>

__device__ unsigned lanes_with_me() { return __ballot(1); }
__device__ void note_lanes(unsigned *to) { *to = lanes_with_me(); }

#define SIDES(name, even, odd)                                                                     \
  __global__ void name(unsigned *out, unsigned *other) {                                           \
    unsigned lane = threadIdx.x, seen = 0;                                                         \
    if (lane % 2 == 0) {                                                                           \
      even;                                                                                        \
    } else {                                                                                       \
      odd;                                                                                         \
    }                                                                                              \
    out[lane] += seen;                                                                             \
  }
SIDES(first, seen = __activemask(); other[0] = seen, seen = __activemask(); atomicAdd(other, 1))
SIDES(last, other[0] = 1; seen = __ballot(1), atomicAdd(other, 1); seen = __ballot(1))
SIDES(alone, seen = lanes_with_me(), seen = lanes_with_me())
SIDES(called, note_lanes(out + lane), note_lanes(out + (lane | 1)))
SIDES(any_odd, seen = __any(lane % 2), seen = __any(lane & 1))
SIDES(all_even, seen = __all(lane % 2 == 0), seen = __all(lane == 32))

int main() {
  void (*const kernels[])(unsigned *, unsigned *) = {first, last, alone, called, any_odd, all_even};
  unsigned *out, seen[2];
  cudaMalloc(&out, 64 * sizeof *out);
  for (int i = 0; i < 6; i++) {
    cudaMemset(out, 0, 64 * sizeof *out);
    kernels[i]<<<1, 32>>>(out, out + 32);
    cudaMemcpy(seen, out, sizeof seen, cudaMemcpyDeviceToHost);
    printf("%x %x\n", seen[0], seen[1]);
  }
}
