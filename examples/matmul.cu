// C = A B for square matrices, a tile at a time through shared memory.
#include <cuda_runtime.h>

const int TILE = 16;

__global__ void matmul(const float *a, const float *b, float *c, int side) {
  __shared__ float tile_a[TILE][TILE], tile_b[TILE][TILE];
  int tx = threadIdx.x, ty = threadIdx.y;
  int row = blockIdx.y * TILE + ty, column = blockIdx.x * TILE + tx;
  float sum = 0;
#pragma unroll 1
  for (int base = 0; base < side; base += TILE) {
    tile_a[ty][tx] = a[row * side + base + tx];
    tile_b[ty][tx] = b[(base + ty) * side + column];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < TILE; k++) sum += tile_a[ty][k] * tile_b[k][tx];
    __syncthreads();
  }
  c[row * side + column] = sum;
}
