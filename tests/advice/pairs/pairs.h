// A pair is a kernel with a fault, and the same kernel with the advice for that fault followed.
// Each program launches its pairs one after the other, and prints the kind of finding for each.
#pragma once
#include <cstdio>

static const int WORDS = 1 << 21;

// Memory that no recent launch has left in a cache.
template <class T> T *fresh() {
  const int BUFFERS = 12;
  static char *all;
  static int used;
  if (!all)
    cudaMalloc(&all, 4u * WORDS * BUFFERS);
  return (T *)(all + 4u * WORDS * (used++ % BUFFERS));
}

struct Shape {
  dim3 grid, block;
};

inline Shape shape(dim3 grid, dim3 block) { return {grid, block}; }

template <class In, class Out> void launch(void (*kernel)(const In *, Out *), Shape shape) {
  kernel<<<shape.grid, shape.block>>>(fresh<In>(), fresh<Out>());
}

template <class Slow, class Fixed>
void pair(const char *kind, Slow slow, Shape before, Fixed fixed, Shape after) {
  launch(slow, before);
  launch(fixed, after);
  puts(kind);
}

// `kernel` is a template whose first argument says whether it is fixed. Its others follow
// the grid and the block, which stand in brackets.
#define PAIR(kind, kernel, both, ...) RESHAPED(kind, kernel, both, both, __VA_ARGS__)
#define RESHAPED(kind, kernel, before, after, ...)                                                           \
  pair(kind, kernel<false, __VA_ARGS__>, shape before, kernel<true, __VA_ARGS__>, shape after)

inline int generation() {
  cudaDeviceProp device;
  cudaGetDeviceProperties(&device, 0);
  return 10 * device.major + device.minor;
}

// The G80 has no atomics, and launches no kernel that uses them.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 120
#define ATOMIC_ADD(word, value) atomicAdd(word, value)
#else
#define ATOMIC_ADD(word, value) (void)(word), (void)(value)
#endif

__device__ inline int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int threads() { return gridDim.x * blockDim.x; }

// Two other limits, for a fix to run into: arithmetic, and DRAM.
template <int STEPS> __device__ inline float compute(float x) {
  float y = x + 1;
#pragma unroll 16
  for (int step = 0; step < STEPS; step += 2) {
    x = x * x + 0.25f;
    y = y * y + 0.5f;
  }
  return STEPS ? x + y : x;
}

template <int ARRAYS> __device__ inline float stream(const float *in) {
  float sum = 0;
#pragma unroll
  for (int array = 0; array < ARRAYS; array++)
    sum += in[array * threads() + thread()];
  return sum;
}
