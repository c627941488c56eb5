/* Succeeds if the kernel of arch.cu was compiled for the architecture in its argument. */
#include <cuda_runtime.h>
#include <stdlib.h>

int architecture(void);

int main(int count, char **arguments) {
  if (count != 2 || architecture() != strtol(arguments[1], NULL, 10)) return 1;
  return cudaDeviceSynchronize();
}
