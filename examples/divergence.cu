// Odd and even elements need different work. It matters which thread takes which.
#include <cuda_runtime.h>

__global__ void interleaved(unsigned *values, int rounds) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x, value = values[i];
  if (i % 2 == 1) {
    for (int round = 0; round < rounds; round++) value = (value ^ value >> 7) + 40503;
  } else {
    for (int round = 0; round < rounds; round++) value = (value ^ value << 5) + 12345;
  }
  values[i] = value;
}

// Of each 64 elements, one warp takes the even ones and the next the odd ones.
__global__ void sorted(unsigned *values, int rounds) {
  unsigned t = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned i = t / 64 * 64 + t % 32 * 2 + t / 32 % 2, value = values[i];
  if (i % 2 == 1) {
    for (int round = 0; round < rounds; round++) value = (value ^ value >> 7) + 40503;
  } else {
    for (int round = 0; round < rounds; round++) value = (value ^ value << 5) + 12345;
  }
  values[i] = value;
}
