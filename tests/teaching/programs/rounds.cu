// A program that reads its input, prints, and writes to a file and to mapped memory between launches.
#include <cstdio>
#include <cstring>

__global__ void bump(int *values, int by) {
  int e = blockIdx.x * blockDim.x + threadIdx.x;
  int old = values[e];
  values[e] = old + by + e;
  if (e == 0) printf("device had %d\n", old);
}

__global__ void stray(int *values) {
  int far = threadIdx.x * 10000000;
  values[far] = 1;
}

__global__ void spin(volatile int *flag) {
  while (*flag != -1) {}
}

int main(int count, char **words) {
  const size_t BYTES = 64 * sizeof(int);
  int by = 0, *values, *mapped;
  puts("by how much?");
  if (scanf("%d", &by) != 1) return 9;
  cudaMalloc(&values, BYTES);
  cudaMemset(values, 0, BYTES);
  for (int round = 0; round < 3; round++) {
    printf("round %d\n", round);
    FILE *log = fopen("log", "a");
    fputc('x', log);
    fclose(log);
    bump<<<2, 32>>>(values, by + round);
    cudaDeviceSynchronize();
  }
  cudaHostAlloc(&mapped, BYTES, cudaHostAllocMapped);
  memset(mapped, 0, BYTES);
  for (int round = 0; round < 2; round++) {
    mapped[32] += 1000;
    bump<<<2, 32>>>(mapped, 1);
    cudaDeviceSynchronize();
  }
  if (count > 1 && !strcmp(words[1], "stray")) stray<<<1, 32>>>(values);
  if (count > 1 && !strcmp(words[1], "spin")) spin<<<1, 1>>>(values);
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
  return 3;
}
