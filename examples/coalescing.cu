// The difference of each element and the next. One of the two loads is off by a word.
#include <cuda_runtime.h>

const int BLOCK = 256;

__global__ void shifted(const float *in, float *out, int n) {
  for (int i = blockIdx.x * BLOCK + threadIdx.x; i < n; i += gridDim.x * BLOCK) {
    float next = in[i + 1];
    out[i] = next - in[i];
  }
}

// Every load is aligned, and the shift happens in shared memory.
__global__ void staged(const float *in, float *out, int n) {
  __shared__ float tile[BLOCK + 1];
  for (int i = blockIdx.x * BLOCK + threadIdx.x; i < n; i += gridDim.x * BLOCK) {
    tile[threadIdx.x] = in[i];
    if (threadIdx.x == 0) tile[BLOCK] = in[i + BLOCK];
    __syncthreads();
    out[i] = tile[threadIdx.x + 1] - tile[threadIdx.x];
    __syncthreads();
  }
}
