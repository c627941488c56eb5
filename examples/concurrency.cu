// Adds 1 to each value many times: work whose length is easy to set.

__global__ void count_up(float *values, int rounds) {
  float value = values[blockIdx.x * blockDim.x + threadIdx.x];
#pragma unroll 8
  for (int round = 0; round < rounds; round++) value += 1.0f;
  values[blockIdx.x * blockDim.x + threadIdx.x] = value;
}
