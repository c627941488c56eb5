// Variables that are used before they are set, and others that only look so. A comment marks each line
// that the compiler must warn of, and each that the checker must report.
#include <stdio.h>

struct Pair {
  int first, second;
};

struct Flags {
  unsigned low : 3, high : 5;
};

__global__ void never_cleared(const int *in, int *out, int n) {
  int sum;
  for (int i = 0; i < n; i++) sum += in[i];  // warned and reported: sum
  *out = sum;
}

__global__ void on_one_side(const int *in, int *out) {
  float scale;
  if (in[threadIdx.x] > 5) scale = 2;
  out[threadIdx.x] = scale * 3;  // reported: scale
}

__global__ void in_a_loop_that_finds_nothing(const int *in, int *out, int n) {
  for (int best2 = 0; best2 < n; best2++) out[best2] = 0;
  int best2;
  for (int i = 0; i < n; i++)
    if (in[i] > 100) best2 = i;
  *out = best2;  // reported: best2
}

__global__ void one_member(const int *in, int *out) {
  Pair pair;
  pair.first = in[0];
  out[0] = pair.first;
  out[1] = pair.second;  // reported: pair
}

__global__ void array_of_sums(const int *in, double *out) {
  double sums[4];
  for (int k = 0; k < 3; k++) sums[k] = 0;
  for (int k = 0; k < 4; k++) sums[k] += in[k];  // reported: sums
  *out = sums[0] + sums[3];
}

__global__ void set_in_the_last_round(const int *in, int *out, int n) {
  for (int i = 0; i < n; i++) {
    const int *found;
    for (int k = i; k < 1; k++) found = in + k;
    out[i] = found != NULL;  // reported: found
  }
}

__device__ void fetch(const int *in, int *value) { *value = in[0]; }

__device__ Pair half_a_pair(int first) {
  Pair pair;
  pair.first = first;
  return pair;
}

__global__ void all_are_set(const int *in, int *out, int n) {
  int last, fetched, chosen, other, indexed[8];
  for (int i = 0; i < n; i++) last = in[i];
  fetch(in, &fetched);
  *(n > 2 ? &chosen : &other) = 1;
  Pair copy = half_a_pair(n), half;
  half.first = 1;
  Pair again = half;
  Flags flags;
  flags.low = n;
  union {
    int word;
    char bytes[4];
  } both;
  both.word = n;
  for (int i = 0; i < n; i++) indexed[i] = i;
  out[0] = last + fetched + chosen + copy.first + again.first + flags.low + both.bytes[2] + indexed[in[0]];
}

__device__ int sum_of_the_first(int value, int count) {
  __shared__ int total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  if (threadIdx.x < count) atomicAdd(&total, value);
  __syncthreads();
  return total;
}

__global__ void only_passed_on(const int *in, int *out, int n) {
  int broadcast, term, current = in[0];
  if (threadIdx.x == 0) broadcast = in[0];
  if (threadIdx.x < n) term = in[threadIdx.x];
  out[threadIdx.x] = __shfl_sync(~0U, broadcast, 0) + sum_of_the_first(term, n);
  for (int i = 0; i < n; i++) {
    int next;
    if (i + 1 < n) next = in[i + 1];
    out[threadIdx.x] += current;
    current = next;
  }
}

__device__ bool fetch_if_odd(int *value) { return threadIdx.x % 2 && (*value = 1); }
__device__ bool (*source)(int *) = fetch_if_odd;

__global__ void set_through_a_pointer(int *out) {
  int value;
  out[threadIdx.x] = source(&value) ? value : -1;
}

int main() {
  int values[32] = {1, 2, 3, 4}, *in, *out;
  cudaMalloc(&in, sizeof values), cudaMalloc(&out, sizeof values);
  cudaMemcpy(in, values, sizeof values, cudaMemcpyHostToDevice);
  never_cleared<<<1, 1>>>(in, out, 4);
  on_one_side<<<1, 32>>>(in, out);
  in_a_loop_that_finds_nothing<<<1, 1>>>(in, out, 4);
  one_member<<<1, 1>>>(in, out);
  array_of_sums<<<1, 1>>>(in, (double *)out);
  set_in_the_last_round<<<1, 1>>>(in, out, 2);
  all_are_set<<<1, 32>>>(in, out, 4);
  only_passed_on<<<1, 32>>>(in, out, 4);
  set_through_a_pointer<<<1, 32>>>(out);
  cudaFree(in), cudaFree(out);
  puts(cudaGetErrorString(cudaGetLastError()));
}
