// A comment marks each line whose memory is never freed, with a part of the warning.
#include <stdlib.h>

__device__ void *blocks[8];

__global__ void keep_every_other() {
  void *block = malloc(20);  // leak: 4 blocks from `malloc` in kernel `keep_every_other` were never freed, 80 bytes
  blocks[threadIdx.x] = block;
  if (threadIdx.x % 2) free(block);
}

int main(int argc, char **) {
  float *device, *pinned, *freed;
  for (int round = 0; round < 3; round++)
    cudaMalloc(&device, 1000);  // leak: 2 blocks from `cudaMalloc` in `main` were never freed, 2000 bytes
  cudaFree(device);
  cudaMallocHost((void **)&pinned, 64);  // leak: a block of 64 bytes from `cudaMallocHost`
  cudaArray *array;
  cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaMallocArray(&array, &format, 8, 8);  // leak: a block of 256 bytes from `cudaMallocArray`

  cudaMallocHost(&freed, 64), cudaFreeHost(freed);
  cudaMallocArray(&array, &format, 8, 8), cudaFreeArray(array);
  keep_every_other<<<1, 8>>>();
  if (argc > 1) cudaDeviceReset();
}
