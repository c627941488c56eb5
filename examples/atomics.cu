// A histogram of 64 bins, counted in global memory or first in shared memory.
#include <cuda_runtime.h>

const unsigned BINS = 64, BLOCKS = 60;

__global__ void count_globally(const unsigned *values, int n, unsigned *counts) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    atomicAdd(&counts[values[i] % BINS], 1);
}

__global__ void count_by_block(const unsigned *values, int n, unsigned *partial) {
  __shared__ unsigned own[BINS];
  if (threadIdx.x < BINS) own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    atomicAdd(&own[values[i] % BINS], 1);
  __syncthreads();
  if (threadIdx.x < BINS) partial[blockIdx.x * BINS + threadIdx.x] = own[threadIdx.x];
}

__global__ void add_up(const unsigned *partial, unsigned *counts) {
  unsigned sum = 0;
#pragma unroll
  for (unsigned block = 0; block < BLOCKS; block++) sum += partial[block * BINS + threadIdx.x];
  counts[threadIdx.x] = sum;
}
