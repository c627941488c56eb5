// Kernels on vectors, which fill a Radeon's bundles. They take what those of `rates.cu` do.
#include "common.h"

// As clpeak, on a vector of WIDTH: `rounds` times 256 multiply-adds, in as many chains.
template <int WIDTH, class T> __device__ inline void multiply_add(const T *in, T *out, int rounds) {
  T a[WIDTH];
  T b[WIDTH];
#pragma unroll
  for (int lane = 0; lane < WIDTH; ++lane) {
    a[lane] = in[2 * lane];
    b[lane] = in[2 * lane + 1];
  }
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int step = 0; step < 128 / WIDTH; ++step) {
#pragma unroll
      for (int lane = 0; lane < WIDTH; ++lane) {
        a[lane] = (b[lane] * a[lane]) + b[lane];
      }
#pragma unroll
      for (int lane = 0; lane < WIDTH; ++lane) {
        b[lane] = (a[lane] * b[lane]) + a[lane];
      }
    }
  }
  T sum = 0;
#pragma unroll
  for (int lane = 0; lane < WIDTH; ++lane) {
    sum += b[lane];
  }
  out[global_thread()] = sum;
}

KERNEL mad_float2(const float *in, float *out, int rounds) { multiply_add<2>(in, out, rounds); }
KERNEL mad_float4(const float *in, float *out, int rounds) { multiply_add<4>(in, out, rounds); }
KERNEL mad_float8(const float *in, float *out, int rounds) { multiply_add<8>(in, out, rounds); }
KERNEL mad_double2(const double *in, double *out, int rounds) { multiply_add<2>(in, out, rounds); }
KERNEL mad_double4(const double *in, double *out, int rounds) { multiply_add<4>(in, out, rounds); }
