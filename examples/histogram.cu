// Each block counts bytes with shared atomics, then adds its counts to the global ones.
#include <cuda_runtime.h>

const int BINS = 256;

__global__ void histogram(const unsigned char *values, int n, unsigned *counts) {
  __shared__ unsigned bins[BINS];
  bins[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * BINS + threadIdx.x; i < n; i += gridDim.x * BINS)
    atomicAdd(&bins[values[i]], 1);
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], bins[threadIdx.x]);
}
