// Variables of every kind, for the debugger to show. A comment names each line that a test stops at.
#include <cstdio>
#include <cstdlib>

enum Colour { RED, GREEN, BLUE };
struct Base { int id; };
struct Body : Base {
  float x;
  double mass;
  short path[2][3];
  int charge : 5;
  union { unsigned bits; float number; };
  __device__ float scaled(float by) const {
    float product = x * by;
    return product + id; // method
  }
};
struct Range { int first, last; };

const int SIDE = 8;
__constant__ float weights[4] = {0.5f, 1.5f, 2.5f, 3.5f};
__device__ long long total = -5000000000LL;

__device__ void twice(int &value) {
  value *= 2; // reference
}

template <int STEP, class T> __device__ T sum_from(const T *values, int count) {
  T sum = 0;
  for (int k = 0; k < count; k += STEP) {
    sum += values[k]; // loop
  }
  return sum;
}

__global__ void kinds(Body *bodies, const int *numbers, float4 *out, Range range, float scale, Colour colour) {
  __shared__ float tile[4][SIDE];
  extern __shared__ unsigned marks[];
  int e = blockIdx.x * blockDim.x + threadIdx.x;
  Body *p = bodies + e;
  tile[threadIdx.x / SIDE][threadIdx.x % SIDE] = e * scale;
  marks[threadIdx.x] = 4000000000u + e;
  __syncthreads();
  int number = numbers[e];
  char letter = 'a' + number;
  short small = -number;
  long long wide = total * number;
  double precise = number / 8.0;
  bool is_odd = number & 1;
  int unused = number * 77;  // NOLINT: only `-G` keeps it.
  int table[6];
  for (int k = 0; k < 6; k++) table[k] = numbers[k] + e;
  twice(number);
  float4 four = make_float4(number, small, letter, table[number % 6]);
  if (is_odd) {
    int e = numbers[range.last] + threadIdx.x;
    out[64 + threadIdx.x].x = e; // inner
  }
  for (int step = 0; step < 4; step++) {
    four.w += tile[step][threadIdx.x % SIDE] * weights[step]; // unrolled
  }
  four.x += p->scaled(scale) + sum_from<2>(numbers, range.last) + marks[31 - threadIdx.x] % 7;
  four.y += wide % 1000 + precise + colour;
  out[e] = four; // last
}

int main(int count, char **words) {
  Body bodies[64] = {};
  int numbers[64];
  for (int i = 0; i < 64; i++) {
    numbers[i] = i % 10;
    bodies[i].id = i, bodies[i].x = i / 2.0f, bodies[i].mass = 1e30, bodies[i].charge = -3;
    bodies[i].path[1][2] = -i, bodies[i].number = 1;
  }
  Body *device_bodies;
  int *device_numbers;
  float4 *out, results[64];
  cudaMalloc(&device_bodies, sizeof bodies);
  cudaMalloc(&device_numbers, sizeof numbers);
  cudaMalloc(&out, 2 * sizeof results);
  cudaMemcpy(device_bodies, bodies, sizeof bodies, cudaMemcpyHostToDevice);
  cudaMemcpy(device_numbers, numbers, sizeof numbers, cudaMemcpyHostToDevice);
  kinds<<<2, 32, 32 * sizeof(unsigned)>>>(device_bodies, device_numbers, out, Range{1, 9}, atof(words[1]), BLUE);
  cudaMemcpy(results, out, sizeof results, cudaMemcpyDeviceToHost);
  for (float4 each : results) printf("%a %a %a %a\n", each.x, each.y, each.z, each.w);
  return cudaGetLastError();
}
