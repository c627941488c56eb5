// Collatz walks. A warp votes to go on while any lane has not reached 1, and on whether all were short.
#include <cuda_runtime.h>

__global__ void collatz(const unsigned *starts, unsigned *steps, unsigned *all_short, unsigned limit) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x, value = starts[i], count = 0;
  while (__any(value != 1)) {
    if (value != 1) {
      value = value % 2 ? 3 * value + 1 : value / 2;
      count++;
    }
  }
  steps[i] = count;
  int verdict = __all(count < limit);
  if (i % 32 == 0) all_short[i / 32] = verdict;
}
