// Moves each value towards 10. The two kernels differ in two letters.

__global__ void relax(float *values, int rounds) {
  float value = values[blockIdx.x * blockDim.x + threadIdx.x];
#pragma unroll 8
  for (int round = 0; round < rounds; round++) value = 0.7 * value + 3.0;
  values[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

__global__ void relax_single(float *values, int rounds) {
  float value = values[blockIdx.x * blockDim.x + threadIdx.x];
#pragma unroll 8
  for (int round = 0; round < rounds; round++) value = 0.7f * value + 3.0f;
  values[blockIdx.x * blockDim.x + threadIdx.x] = value;
}
