// Sums the planes of a volume. Every access is coalesced and nothing is read twice, but DRAM sees a
// stream from each plane at once, each in rows of its own.
#include <cuda_runtime.h>

__global__ void sum_planes(const float *volume, float *sums, int planes) {
  int cell = blockIdx.x * blockDim.x + threadIdx.x, cells = gridDim.x * blockDim.x;
  float sum = 0;
  for (int plane = 0; plane < planes; plane++) sum += volume[plane * cells + cell];
  sums[cell] = sum;
}
