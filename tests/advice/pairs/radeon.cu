// What only a Radeon minds: empty slots, short clauses, the complete path, and wavefronts of 64.
#include "pairs.h"

template <int STEPS> __device__ inline float chain(float x) {
#pragma unroll
  for (int step = 0; step < STEPS; step++)
    x = x * x + 0.25f;
  return x;
}

template <bool FIXED, int STEPS, int ARRAYS> __global__ void scalars(const float *in, float *out) {
  if (!FIXED) {
    out[thread()] = chain<STEPS>(stream<ARRAYS>(in));
    return;
  }
  float4 x = {};
#pragma unroll
  for (int array = 0; array < ARRAYS; array++) {
    const float4 more = ((const float4 *)in)[array * threads() + thread()];
    x = {x.x + more.x, x.y + more.y, x.z + more.z, x.w + more.w};
  }
  ((float4 *)out)[thread()] = {chain<STEPS>(x.x), chain<STEPS>(x.y), chain<STEPS>(x.z), chain<STEPS>(x.w)};
}

template <bool FIXED, int ROUNDS, int STEPS> __global__ void short_loop(const float *in, float *out) {
  float x = in[thread()];
#pragma unroll 1
  for (int round = 0; round < ROUNDS / (FIXED ? 4 : 1); round++)
    x = chain<STEPS *(FIXED ? 4 : 1)>(x);
  out[thread()] = x;
}

template <bool FIXED, int STEPS> __global__ void marks(const float *in, float *out) {
  const float x = compute<STEPS>(in[thread()]);
  out[thread()] = x;
  if (thread() == 0 && FIXED)
    out[threads()] = 1;
  else if (thread() == 0)
    *(char *)&out[threads()] = 1;
}

template <bool FIXED, int STEPS, int ARRAYS> __global__ void by_warps(const float *in, float *out) {
  float x = stream<ARRAYS>(in);
  if (threadIdx.x / (FIXED ? 64 : 32) % 2)
    x = compute<STEPS>(x);
  else
    x = chain<STEPS / 2>(x);
  out[thread()] = x;
}

template <bool FIXED, int STEPS, int ARRAYS> __global__ void half_empty(const float *in, float *out) {
  out[thread()] = compute<STEPS>(stream<ARRAYS>(in));
}

int main() {
  RESHAPED("empty_slots", scalars, (1920, 256), (480, 256), 128, 1);
  RESHAPED("empty_slots", scalars, (1920, 256), (480, 256), 24, 1);
  RESHAPED("empty_slots", scalars, (1920, 256), (480, 256), 32, 4);
  RESHAPED("empty_slots", scalars, (960, 256), (240, 256), 4, 8);
  RESHAPED("empty_slots", scalars, (240, 256), (60, 256), 256, 1);
  PAIR("short_clauses", short_loop, (20, 128), 512, 1);
  PAIR("short_clauses", short_loop, (40, 128), 256, 2);
  PAIR("short_clauses", short_loop, (480, 256), 64, 16);
  PAIR("complete_path", marks, (1920, 256), 0);
  PAIR("complete_path", marks, (1920, 256), 64);
  PAIR("complete_path", marks, (480, 256), 1024);
  PAIR("divergence", by_warps, (480, 256), 256, 1);
  PAIR("divergence", by_warps, (960, 256), 32, 8);
  RESHAPED("partial_warps", half_empty, (3840, 32), (1920, 64), 256, 1);
  RESHAPED("partial_warps", half_empty, (2560, 96), (1920, 128), 288, 1);
  return 0;
}
