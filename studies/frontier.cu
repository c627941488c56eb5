// One level of a breadth-first search, at its widest: each thread of the frontier walks along its own
// vertex's edges, and marks the neighbours that have not been visited.
#include <cuda_runtime.h>

const int MAX_DEGREE = 32;

// `edges` count from their own vertex: as in a mesh, neighbours have numbers that are close.
__global__ void expand(const bool *frontier, const int *degrees, const int *edges, const bool *visited, bool *next) {
  int vertex = blockIdx.x * blockDim.x + threadIdx.x;
  if (!frontier[vertex]) return;
  int start = vertex * MAX_DEGREE, end = start + degrees[vertex];
#pragma unroll 1
  for (int edge = start; edge < end; edge++) {
    int neighbour = vertex + edges[edge];
    if (!visited[neighbour]) next[neighbour] = true;
  }
}
