// The pull of every body on every other: arithmetic, and a reciprocal square root a pair.
#include <cuda_runtime.h>

const int BLOCK = 64;

__global__ void pulls(const float4 *bodies, float4 *out, int n) {
  __shared__ float4 tile[BLOCK];
  int i = blockIdx.x * BLOCK + threadIdx.x;
  float4 me = bodies[i], pull = {0, 0, 0, 0};
  for (int base = 0; base < n; base += BLOCK) {
    tile[threadIdx.x] = bodies[base + threadIdx.x];
    __syncthreads();
#pragma unroll 4
    for (int j = 0; j < BLOCK; j++) {
      float4 other = tile[j];
      float dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z;
      float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
      float weight = other.w * inverse * inverse * inverse;
      pull.x += dx * weight, pull.y += dy * weight, pull.z += dz * weight;
    }
    __syncthreads();
  }
  out[i] = pull;
}
