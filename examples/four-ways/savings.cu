// Forty years of monthly interest and payments, for each account.
__device__ float month(float balance, float rate) { return balance * rate + 1.0f; }

extern "C" __global__ void one(const float *before, float rate, float *after) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  float balance = before[i];
  for (int year = 0; year < 40; year++)
    for (int m = 0; m < 12; m++) balance = month(balance, rate);
  after[i] = balance;
}

// CUDA's vectors have no arithmetic, as its machines have none.
extern "C" __global__ void four(const float4 *before, float rate, float4 *after) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 b = before[i];
  for (int year = 0; year < 40; year++)
    for (int m = 0; m < 12; m++)
      b = make_float4(month(b.x, rate), month(b.y, rate), month(b.z, rate), month(b.w, rate));
  after[i] = b;
}
