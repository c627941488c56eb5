// Each thread sums a row of a tile, so a warp reads down a column at each step.

const unsigned SIDE = 32, ROWS = 64;

__global__ void row_sums(const float *in, float *sums) {
  __shared__ float tile[ROWS][SIDE];
  unsigned t = threadIdx.x;
  const float *mine = in + blockIdx.x * ROWS * SIDE + t;
#pragma unroll
  for (unsigned k = 0; k < SIDE; k++) tile[2 * k + t / SIDE][t % SIDE] = mine[k * ROWS];
  __syncthreads();
  float sum = 0;
  for (unsigned k = 0; k < SIDE; k++) sum += tile[t][k];
  sums[blockIdx.x * ROWS + t] = sum;
}

__global__ void row_sums_padded(const float *in, float *sums) {
  __shared__ float tile[ROWS][SIDE + 1];
  unsigned t = threadIdx.x;
  const float *mine = in + blockIdx.x * ROWS * SIDE + t;
#pragma unroll
  for (unsigned k = 0; k < SIDE; k++) tile[2 * k + t / SIDE][t % SIDE] = mine[k * ROWS];
  __syncthreads();
  float sum = 0;
  for (unsigned k = 0; k < SIDE; k++) sum += tile[t][k];
  sums[blockIdx.x * ROWS + t] = sum;
}
