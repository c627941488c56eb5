// Breadth-first search from vertex 0, a level a launch: divergent, and scattered in memory.
#include <cuda_runtime.h>

const int MAX_DEGREE = 8;

// A level of 0 means not reached; the start has level 1.
__global__ void expand(const unsigned char *degrees, const int *edges, int *levels, int level) {
  int vertex = blockIdx.x * blockDim.x + threadIdx.x;
  if (level == 1 && vertex == 0) levels[0] = 1;
  if (levels[vertex] != level) return;
  for (int edge = 0; edge < degrees[vertex]; edge++) {
    int next = edges[vertex * MAX_DEGREE + edge];
    if (levels[next] == 0 && next != 0) levels[next] = level + 1;
  }
}
