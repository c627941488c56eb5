// Each block sums twice its size in values by halving, in shared memory.
#include <cuda_runtime.h>

__global__ void reduce(const int *values, int *sums) {
  extern __shared__ int partial[];
  unsigned t = threadIdx.x, i = 2 * blockIdx.x * blockDim.x + t;
  partial[t] = values[i] + values[i + blockDim.x];
  __syncthreads();
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    if (t < half) partial[t] += partial[t + half];
    __syncthreads();
  }
  if (t == 0) sums[blockIdx.x] = partial[0];
}
