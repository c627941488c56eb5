// A polynomial of each element times a scale. The scale goes into the coefficients, or into the element.
#include <cuda_runtime.h>

const int TERMS = 14;
__constant__ float table[TERMS];

__global__ void in_registers(const float *in, float *out, int n, float scale) {
  float kept[TERMS], power = 1;
  for (int k = TERMS - 1; k >= 0; k--, power *= scale) kept[k] = power * table[k];
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    float x = in[i], sum = kept[0];
    for (int k = 1; k < TERMS; k++) sum = sum * x + kept[k];
    out[i] = sum;
  }
}

// A constant at a fixed address is an operand, and needs no register.
__global__ void in_constants(const float *in, float *out, int n, float scale) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    float x = scale * in[i], sum = table[0];
    for (int k = 1; k < TERMS; k++) sum = sum * x + table[k];
    out[i] = sum;
  }
}
