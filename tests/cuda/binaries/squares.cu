// Sums squares on the device, and prints the sum. With an argument, it makes a call that is not simulated.
#include <stdio.h>

extern "C" cudaError_t cudaDestroyExternalMemory(struct CUexternalMemory_st *memory);

__constant__ int offset;

template <class Number> __global__ void squares(Number *sum) {
  __shared__ Number own[64];
  own[threadIdx.x] = threadIdx.x * threadIdx.x + offset;
  __syncthreads();
  atomicAdd(sum, own[63 - threadIdx.x]);
}

int main(int count, char **) {
  int *sum = NULL, one = 1, result = 0;
  cudaMalloc(&sum, sizeof result);
  cudaMemset(sum, 0, sizeof result);
  cudaMemcpyToSymbol(offset, &one, sizeof one);
  squares<<<2, 64>>>(sum);
  cudaMemcpy(&result, sum, sizeof result, cudaMemcpyDeviceToHost);
  printf("%d\n", result);
  return count > 1 ? cudaDestroyExternalMemory(NULL) != cudaSuccess : cudaGetLastError();
}
