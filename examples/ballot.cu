// Counts the positive elements of each block's share.
#include <cuda_runtime.h>

__global__ void count_by_lane(const int *values, int n, unsigned *counts) {
  __shared__ unsigned count;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    if (values[i] > 0) atomicAdd(&count, 1);
  __syncthreads();
  if (threadIdx.x == 0) counts[blockIdx.x] = count;
}

// The vote gives every lane a bit from each, so one lane can add for the whole warp.
__global__ void count_by_vote(const int *values, int n, unsigned *counts) {
  __shared__ unsigned count;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    unsigned positive = __ballot(values[i] > 0);
    if (threadIdx.x % 32 == 0) atomicAdd(&count, __popc(positive));
  }
  __syncthreads();
  if (threadIdx.x == 0) counts[blockIdx.x] = count;
}
