/* Succeeds if the libraries start, and arch.cu was compiled for the architecture in the argument. */
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <curand.h>
#include <nvToolsExt.h>
#include <stdlib.h>

int architecture(void);

int main(int count, char **arguments) {
  cublasHandle_t blas;
  curandGenerator_t generator;
  nvtxMarkA("start");
  if (cublasCreate(&blas) || curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT)) return 1;
  if (count != 2 || architecture() != strtol(arguments[1], NULL, 10)) return 1;
  return cudaDeviceSynchronize();
}
