// An inclusive prefix sum: scan each block, scan the blocks' totals, add them back.
#include <cuda_runtime.h>

__global__ void scan_blocks(int *values, int *totals) {
  extern __shared__ int buffers[];
  int t = threadIdx.x, size = blockDim.x, i = blockIdx.x * size + t;
  int *from = buffers, *to = buffers + size, sum = values[i];
  for (int distance = 1; distance < size; distance *= 2) {
    from[t] = sum;
    __syncthreads();
    if (t >= distance) sum += from[t - distance];
    int *used = from;
    from = to, to = used;
  }
  values[i] = sum;
  if (t == size - 1) totals[blockIdx.x] = sum;
}

__global__ void add_totals(int *values, const int *totals) {
  if (blockIdx.x > 0) values[blockIdx.x * blockDim.x + threadIdx.x] += totals[blockIdx.x - 1];
}
