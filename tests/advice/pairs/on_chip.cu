// Bank conflicts, shared atomics and constants.
#include "pairs.h"

template <bool FIXED, int STRIDE, int READS, int ARRAYS, int STEPS>
__global__ void strided(const float *in, float *out) {
  __shared__ float table[1088];
  table[threadIdx.x] = stream<ARRAYS>(in);
  __syncthreads();
  const volatile float *own = table + threadIdx.x % 32 * (FIXED ? STRIDE + 1 : STRIDE);
  float sum = 0;
#pragma unroll 8
  for (int read = 0; read < READS; read++)
    sum += own[read % 32];
  out[thread()] = compute<STEPS>(sum);
}

template <bool FIXED, int SIDE, int ROWS> __global__ void transpose(const float *in, float *out) {
  __shared__ float tile[SIDE][SIDE + FIXED];
  int x = threadIdx.x, width = gridDim.x * SIDE;
  for (int y = threadIdx.y; y < SIDE; y += ROWS)
    tile[y][x] = in[(blockIdx.y * SIDE + y) * width + blockIdx.x * SIDE + x];
  __syncthreads();
  for (int y = threadIdx.y; y < SIDE; y += ROWS)
    out[(blockIdx.x * SIDE + y) * width + blockIdx.y * SIDE + x] = tile[x][y];
}

template <bool FIXED, int WIDTH> __global__ void product(const float *in, float *out) {
  __shared__ float a[16][16], b[16][16 + FIXED];
  int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
  float sum = 0;
  for (int start = 0; start < WIDTH; start += 16) {
    a[y][x] = in[row * WIDTH + start + x];
    b[y][x] = in[(WIDTH + blockIdx.x * 16 + y) * WIDTH + start + x];
    __syncthreads();
    for (int k = 0; k < 16; k++)
      sum += a[y][k] * b[x][k];
    __syncthreads();
  }
  out[row * WIDTH + column] = sum;
}

template <bool FIXED, int BLOCK, int ARRAYS> __global__ void tree(const float *in, float *out) {
  __shared__ float sums[BLOCK];
  unsigned t = threadIdx.x;
  sums[t] = stream<ARRAYS>(in);
  __syncthreads();
  for (unsigned step = 1; step < BLOCK; step *= 2) {
    unsigned half = BLOCK / 2 / step, at = FIXED ? t : 2 * step * t;
    if (t < half)
      sums[at] += sums[at + (FIXED ? half : step)];
    __syncthreads();
  }
  if (t == 0)
    out[blockIdx.x] = sums[0];
}

__constant__ float weights[256];

template <bool FIXED, int READS, int SPREAD, int ARRAYS> __global__ void look_up(const float *in, float *out) {
  __shared__ float copy[64];
  if (FIXED) {
    if (threadIdx.x < 64)
      copy[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
  }
  float sum = stream<ARRAYS>(in);
  for (int read = 0; read < READS; read++)
    sum += (FIXED ? copy : weights)[threadIdx.x % SPREAD + read];
  out[thread()] = sum;
}

template <bool FIXED, int BINS, int ADDS, int ARRAYS, int STEPS>
__global__ void count(const float *in, float *out) {
  __shared__ int bins[256];
  bins[threadIdx.x] = 0;
  __syncthreads();
  int value = compute<STEPS>(stream<ARRAYS>(in));
  for (int add = 0; add < ADDS; add++)
    ATOMIC_ADD(&bins[(threadIdx.x + add) % (FIXED ? 256 : BINS)], value);
  __syncthreads();
  out[thread()] = bins[threadIdx.x];
}

int main() {
  PAIR("bank_conflict", strided, (240, 256), 32, 32, 1, 0);
  PAIR("bank_conflict", strided, (240, 256), 4, 32, 1, 64);
  PAIR("bank_conflict", strided, (480, 256), 2, 2, 8, 0);
  PAIR("bank_conflict", strided, (120, 256), 2, 4, 1, 512);
  PAIR("bank_conflict", strided, (480, 256), 8, 1, 16, 0);
  PAIR("bank_conflict", strided, (480, 256), 4, 4, 12, 0);
  PAIR("bank_conflict", transpose, (dim3(15, 15), dim3(32, 8)), 32, 8);
  PAIR("bank_conflict", product, (dim3(9, 9), dim3(16, 16)), 144);
  PAIR("bank_conflict", tree, (480, 256), 256, 1);
  PAIR("constant_divergence", look_up, (240, 256), 16, 32, 1);
  PAIR("constant_divergence", look_up, (480, 256), 1, 8, 16);
  PAIR("constant_divergence", look_up, (480, 256), 2, 4, 8);
  if (generation() >= 12) {
    PAIR("shared_atomic_collisions", count, (240, 256), 1, 4, 1, 0);
    PAIR("shared_atomic_collisions", count, (240, 256), 4, 4, 1, 128);
    PAIR("shared_atomic_collisions", count, (480, 256), 8, 1, 12, 0);
  }
}
