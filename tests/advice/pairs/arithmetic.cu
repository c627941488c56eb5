// Divergence, division, doubles and special functions.
#include "pairs.h"

template <int STEPS> __device__ inline float other(float x) {
#pragma unroll 16
  for (int step = 0; step < STEPS; step++)
    x = x * 0.5f + x * x;
  return x;
}

template <bool FIXED, int STEPS, int ARRAYS> __global__ void two_ways(const float *in, float *out) {
  float x = stream<ARRAYS>(in);
  if (threadIdx.x / (FIXED ? 32 : 1) % 2)
    x = compute<STEPS>(x);
  else
    x = other<STEPS / 2>(x);
  out[thread()] = x;
}

template <bool FIXED, int EVERY, int STEPS, int ARRAYS> __global__ void few(const float *in, float *out) {
  float x = stream<ARRAYS>(in);
  if (FIXED ? threadIdx.x < blockDim.x / EVERY : threadIdx.x % EVERY == 0)
    x = compute<STEPS>(x);
  out[thread()] = x;
}

template <bool FIXED, int SCALE, int ARRAYS> __global__ void uneven(const float *in, float *out) {
  float x = stream<ARRAYS>(in);
  int rounds = SCALE * (threadIdx.x / (FIXED ? 32 : 1) % 8);
#pragma unroll 1
  for (int round = 0; round < rounds; round++)
    x = compute<8>(x);
  out[thread()] = x;
}

template <bool FIXED, int BLOCK, int ARRAYS> __global__ void tree(const float *in, float *out) {
  __shared__ float sums[BLOCK];
  unsigned t = threadIdx.x;
  sums[t] = stream<ARRAYS>(in);
  __syncthreads();
  for (unsigned step = 1; step < BLOCK; step *= 2) {
    unsigned half = BLOCK / 2 / step;
    if (FIXED ? t < half : t % (2 * step) == 0)
      sums[t] += sums[t + (FIXED ? half : step)];
    __syncthreads();
  }
  if (t == 0)
    out[blockIdx.x] = sums[0];
}

template <bool FIXED, int STEPS, int ARRAYS> __global__ void ragged(const float *in, float *out) {
  out[thread()] = compute<STEPS>(stream<ARRAYS>(in));
}

template <bool FIXED, int TIMES, int ARRAYS, int STEPS> __global__ void divide(const float *in, float *out) {
  float x = compute<STEPS>(stream<ARRAYS>(in));
  for (int time = 0; time < TIMES; time++)
    x = (FIXED ? x * 0.2f : x / 5.0f) + 1;
  out[thread()] = x;
}

template <bool FIXED, int TIMES, int ARRAYS> __global__ void wrap(const float *in, float *out) {
  unsigned x = stream<ARRAYS>(in), size = blockDim.x;
  for (int time = 0; time < TIMES; time++)
    x = (FIXED ? x & (size - 1) : x % size) + (x >> 3) + threadIdx.x;
  out[thread()] = x;
}

template <bool FIXED, int TIMES, int ARRAYS, int STEPS> __global__ void literals(const float *in, float *out) {
  float x = compute<STEPS>(stream<ARRAYS>(in));
  for (int time = 0; time < TIMES; time++)
    x = FIXED ? x * 0.3f + 0.1f : x * 0.3 + 0.1;
  out[thread()] = x;
}

template <class Real, int TIMES> __global__ void polynomial(const Real *in, Real *out) {
  Real x = in[thread()], y = in[threads() + thread()];
  for (int time = 0; time < TIMES; time++)
    y = y * x + Real(0.1);
  out[thread()] = y;
}

template <bool FIXED, int TIMES, int ARRAYS, int STEPS> __global__ void roots(const float *in, float *out) {
  float x = compute<STEPS>(stream<ARRAYS>(in)), sum = 0;
  for (int time = 0; time < TIMES; time++)
    sum += FIXED && time % 2 ? x + time : __sinf(x + time);
  out[thread()] = sum;
}

int main() {
  PAIR("divergence", two_ways, (240, 256), 128, 1);
  PAIR("divergence", two_ways, (480, 256), 16, 10);
  PAIR("divergence", two_ways, (480, 256), 8, 16);
  PAIR("divergence", few, (240, 256), 8, 128, 1);
  PAIR("divergence", few, (480, 256), 4, 24, 10);
  PAIR("divergence", uneven, (240, 256), 2, 1);
  PAIR("divergence", uneven, (480, 256), 1, 16);
  PAIR("divergence", tree, (480, 256), 256, 1);
  RESHAPED("partial_warps", ragged, (640, 72), (480, 96), 256, 1);
  PAIR("slow_operation", divide, (240, 256), 8, 1, 0);
  PAIR("slow_operation", divide, (960, 128), 1, 10, 0);
  PAIR("slow_operation", divide, (120, 256), 1, 1, 1024);
  PAIR("slow_operation", divide, (480, 256), 2, 16, 0);
  PAIR("slow_operation", wrap, (240, 256), 8, 1);
  PAIR("slow_operation", wrap, (480, 256), 1, 16);
  PAIR("special_functions", roots, (240, 256), 32, 1, 0);
  PAIR("special_functions", roots, (480, 256), 4, 10, 0);
  if (generation() >= 13) {
    PAIR("double_precision", literals, (240, 256), 16, 1, 0);
    PAIR("double_precision", literals, (480, 256), 1, 10, 0);
    pair("double_precision", polynomial<double, 64>, shape(240, 256), polynomial<float, 64>, shape(240, 256));
  }
}
