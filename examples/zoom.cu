// Magnifies an image. A warp reads few texels many times, so most fetches hit in the cache.
#include <cuda_runtime.h>

texture<float, 2> image;

// The texture unit blends the four texels around each point, and clamps at the edges.
__global__ void magnify(float *out, int width, float scale) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[y * width + x] = tex2D(image, (x + 0.5f) * scale, (y + 0.5f) * scale);
}
