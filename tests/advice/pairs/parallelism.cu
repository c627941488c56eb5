// Too few warps, too few blocks, and too little in each.
#include "pairs.h"

template <bool FIXED, int ARRAYS, int STEPS> __global__ void map(const float *in, float *out) {
  out[thread()] = compute<STEPS>(stream<ARRAYS>(in));
}

template <bool FIXED, int ITEMS, int STEPS> __global__ void walk(const float *in, float *out) {
#pragma unroll 1
  for (int at = thread(); at < ITEMS; at += threads())
    out[at] = compute<STEPS>(in[at]);
}

template <bool FIXED, int BYTES, int ARRAYS, int STEPS> __global__ void roomy(const float *in, float *out) {
  __shared__ float tile[FIXED ? 256 : BYTES / 4];
  tile[threadIdx.x] = stream<ARRAYS>(in);
  __syncthreads();
  out[thread()] = compute<STEPS>(tile[threadIdx.x ^ 1]);
}

template <bool FIXED, int ITEMS, int STEPS> __global__ void batches(const float *in, float *out) {
  const int BATCH = FIXED ? 4 : 1;
#pragma unroll 1
  for (int at = thread(); at < ITEMS; at += BATCH * threads()) {
    float x[BATCH];
    for (int k = 0; k < BATCH; k++)
      x[k] = in[at + k * threads()];
    for (int k = 0; k < BATCH; k++)
      out[at + k * threads()] = compute<STEPS>(x[k]);
  }
}

template <bool FIXED, int STEPS> __global__ void chain(const float *in, float *out) {
  float x = in[thread()], sums[4] = {1, 2, 3, 4};
#pragma unroll 64
  for (int step = 0; step < STEPS; step++)
    sums[FIXED ? step % 4 : 0] = sums[FIXED ? step % 4 : 0] * x + 1;
  out[thread()] = sums[0] + sums[1] + sums[2] + sums[3];
}

template <bool FIXED, int ROUNDS, int STEPS> __global__ void lockstep(const float *in, float *out) {
  float sum = 0;
#pragma unroll 1
  for (int round = 0; round < ROUNDS; round++) {
    sum += compute<STEPS>(in[round * threads() + thread()]);
    if (!FIXED)
      __syncthreads();
  }
  out[thread()] = sum;
}

int main() {
  RESHAPED("small_blocks", map, (3840, 32), (480, 256), 1, 0);
  RESHAPED("small_blocks", map, (1920, 32), (240, 256), 1, 64);
  RESHAPED("small_blocks", map, (1920, 64), (480, 256), 12, 0);
  RESHAPED("small_blocks", map, (480, 64), (240, 128), 1, 1024);
  RESHAPED("small_grid", walk, (4, 256), (240, 256), 61440, 0);
  RESHAPED("small_grid", walk, (30, 128), (480, 128), 61440, 64);
  RESHAPED("small_grid", walk, (60, 256), (480, 256), 122880, 128);
  PAIR("shared_capacity", roomy, (960, 128), 15000, 1, 0);
  PAIR("shared_capacity", roomy, (240, 256), 15000, 1, 512);
  PAIR("memory_latency", batches, (30, 128), 122880, 0);
  PAIR("memory_latency", batches, (240, 256), 491520, 0);
  PAIR("dependencies", chain, (30, 32), 1024);
  PAIR("dependencies", chain, (240, 256), 256);
  PAIR("barriers", lockstep, (240, 256), 4, 16);
  RESHAPED("short_blocks", walk, (960, 128), (240, 128), 122880, 0);
  RESHAPED("tail", walk, (128, 256), (2048, 256), 524288, 32);
}
