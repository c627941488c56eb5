// A sparse, banded matrix times a vector, with a thread for each row as in the scalar kernel for CSR.
// Each thread walks along its own row's values and columns.
#include <cuda_runtime.h>

// Rows start this far apart, so that the matrix can be made of random numbers alone.
const int LONGEST_ROW = 32;

// `columns` count from the diagonal.
__global__ void multiply(const int *lengths, const int *columns, const float *values, const float *x, float *y) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  int start = row * LONGEST_ROW, end = start + lengths[row];
  float sum = 0;
#pragma unroll 1
  for (int entry = start; entry < end; entry++) sum += values[entry] * x[row + columns[entry]];
  y[row] = sum;
}
