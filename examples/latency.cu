// One load and one store for each element, so nearly all of a warp's time is spent waiting.
#include <cuda_runtime.h>

__global__ void twice(const float *in, float *out, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    out[i] = 2.0f * in[i];
}
