// Kernels whose lanes, waits and operations are known by construction.
#include <stddef.h>

// One block of 40 threads, so its second warp has 8.
__global__ void nested(volatile int *out, int rounds) {
  const int t = static_cast<int>(threadIdx.x);
  if (t % 32 >= 24) return;  // exit
  if (t % 2 == 0) {          // branch
    for (int round = 0; round < rounds; round++) out[t] = round;
  } else {
    for (int round = 0; round < rounds; round++) out[64 + t] = out[t] ^ round;
  }
  out[128 + t] = t;
}

__global__ void endless(volatile int *out, int rounds) {
  for (int round = 0; round < rounds; round++) out[threadIdx.x] = round;
}

__global__ void scatter(int *out) {
  const size_t t = blockIdx.x * blockDim.x + threadIdx.x;
  for (int step = 0; step < 8; step++) out[(t * 8 + step) * 32] = step;
}

// For each multiply-add of doubles, one of floats.
__global__ void mixed(double *out, int rounds) {
  double wide = threadIdx.x;
  auto narrow = static_cast<float>(threadIdx.x);
#pragma unroll 16
  for (int round = 0; round < rounds; round++) {
    wide = fma(wide, 0.5, 1.0);
    narrow = fmaf(narrow, 0.5F, 1.0F);
  }
  out[threadIdx.x] = wide + narrow;
}

__global__ void cached(int *out) {
  __shared__ volatile int tile[1500];
  tile[threadIdx.x] = 1;
  out[threadIdx.x] = tile[1];
}

int main() {
  int *out = nullptr;
  cudaMalloc(&out, 8 << 20);
  nested<<<1, 40>>>(out, 8);
  endless<<<1, 64>>>(out, 10000);
  scatter<<<15, 512>>>(out);
  mixed<<<30, 512>>>(reinterpret_cast<double *>(out), 256);
  cudaFuncSetCacheConfig(cached, cudaFuncCachePreferL1);
  cached<<<dim3(10, 4), 32>>>(out);
  scatter<<<15, 64>>>(out);
  return cudaDeviceSynchronize();
}
