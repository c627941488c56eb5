// Steps each value through a generator: work whose length can be matched to a copy's.

__global__ void churn(unsigned *values, int rounds) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x, value = values[i];
#pragma unroll 4
  for (int round = 0; round < rounds; round++) value = (value ^ value >> 7) + 40503;
  values[i] = value;
}
