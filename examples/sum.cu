// Each warp adds up rows of 32 numbers below 16, in one of three ways.
#include <cuda_runtime.h>

__device__ int by_shared(int value) {
  __shared__ volatile int sums[256];
  for (int by = 16; by > 0; by /= 2) {
    sums[threadIdx.x] = value;
    value += sums[threadIdx.x ^ by];
  }
  return value;
}

// A vote counts one bit of every lane, and these numbers have four.
__device__ int by_vote(int value) {
  int sum = 0;
  for (int bit = 0; bit < 4; bit++) sum += __popc(__ballot(value & 1 << bit)) << bit;
  return sum;
}

__device__ int by_shuffle(int value) {
  for (int by = 16; by > 0; by /= 2) value += __shfl_xor_sync(~0u, value, by);
  return value;
}

template <int add_up(int)> __device__ void each_row(const unsigned char *values, unsigned n, int *sums) {
  // Every lane ends with the sum, so they can all store it.
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    sums[i / 32] = add_up(values[i]);
}

__global__ void sum_by_shared(const unsigned char *values, unsigned n, int *sums) { each_row<by_shared>(values, n, sums); }
__global__ void sum_by_vote(const unsigned char *values, unsigned n, int *sums) { each_row<by_vote>(values, n, sums); }
__global__ void sum_by_shuffle(const unsigned char *values, unsigned n, int *sums) { each_row<by_shuffle>(values, n, sums); }
