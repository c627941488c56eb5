// Five-point smoothing. Neighbours are misaligned loads: dear on G80, cached on Fermi.
#include <cuda_runtime.h>

__global__ void smooth(const float *in, float *out, int side) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  int i = y * side + x;
  if (x == 0 || y == 0 || x == side - 1 || y == side - 1) out[i] = in[i];
  else out[i] = 0.5f * in[i] + 0.125f * (in[i - 1] + in[i + 1] + in[i - side] + in[i + side]);
}
