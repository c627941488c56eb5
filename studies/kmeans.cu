// One step of k-means: each thread finds the centre that is nearest to its point. A point's features
// lie side by side, so a warp's load touches 32 lines, and touches them again for the next feature.
#include <cuda_runtime.h>

__global__ void assign(const float *points, const float *centres, int *nearest, int features, int clusters) {
  int point = blockIdx.x * blockDim.x + threadIdx.x;
  float least = 1e30f;
  int best = 0;
  for (int cluster = 0; cluster < clusters; cluster++) {
    float distance = 0;
#pragma unroll 1
    for (int feature = 0; feature < features; feature++) {
      float difference = points[point * features + feature] - centres[cluster * features + feature];
      distance += difference * difference;
    }
    if (distance < least) {
      least = distance;
      best = cluster;
    }
  }
  nearest[point] = best;
}
