// A square matrix transposed two ways: with scattered stores, and through a padded tile.
#include <cuda_runtime.h>

const int TILE = 32, ROWS = 8;

__global__ void transpose_naive(const float *in, float *out, int side) {
  int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
  for (int j = 0; j < TILE; j += ROWS) out[x * side + y + j] = in[(y + j) * side + x];
}

__global__ void transpose_tiled(const float *in, float *out, int side) {
  __shared__ float tile[TILE][TILE + 1];  // the extra column puts a column's words in different banks
  int tx = threadIdx.x, ty = threadIdx.y, left = blockIdx.x * TILE, top = blockIdx.y * TILE;
  for (int j = 0; j < TILE; j += ROWS) tile[ty + j][tx] = in[(top + ty + j) * side + left + tx];
  __syncthreads();
  for (int j = 0; j < TILE; j += ROWS) out[(left + ty + j) * side + top + tx] = tile[tx][ty + j];
}
