// Scattered addresses, global atomics, local memory and bandwidth.
#include "pairs.h"

template <bool FIXED, int FIELDS, int USED, int STEPS> __global__ void records(const float *in, float *out) {
  float sum = 0;
  for (int field = 0; field < USED; field++)
    sum += in[FIXED ? field * threads() + thread() : thread() * FIELDS + field];
  out[thread()] = compute<STEPS>(sum);
}

template <bool FIXED, int STRIDE, int STEPS> __global__ void scatter(const float *in, float *out) {
  out[thread() * (FIXED ? 1 : STRIDE)] = compute<STEPS>(in[thread()]);
}

template <bool FIXED, int OFFSET, int STEPS> __global__ void shifted(const float *in, float *out) {
  int at = thread() + (FIXED ? 0 : OFFSET);
  out[at] = compute<STEPS>(in[at]);
}

template <bool FIXED, int WIDTH> __global__ void row_sums(const float *in, float *out) {
  float sum = 0;
  for (int k = 0; k < WIDTH; k++)
    sum += in[FIXED ? k * threads() + thread() : thread() * WIDTH + k];
  out[thread()] = sum;
}

template <bool FIXED, int WIDTH> __global__ void add(const float *in, float *out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  int at = FIXED ? y * WIDTH + x : x * WIDTH + y;
  out[at] = in[at] + in[WIDTH * WIDTH + at];
}

template <bool FIXED, int WIDTH> __global__ void product(const float *in, float *out) {
  int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  int row = FIXED ? y : x, column = FIXED ? x : y;
  float sum = 0;
  for (int k = 0; k < 32; k++)
    sum += in[row * WIDTH + k] * in[(WIDTH + k) * WIDTH + column];
  out[row * WIDTH + column] = sum;
}

template <bool FIXED, int EVERY, int ARRAYS, int STEPS> __global__ void total(const float *in, int *out) {
  __shared__ int sums[256];
  int t = threadIdx.x, value = compute<STEPS>(stream<ARRAYS>(in));
  out[256 + thread()] = value;
  if (!FIXED) {
    if (t % EVERY == 0)
      ATOMIC_ADD(out, value);
    return;
  }
  if (t % EVERY == 0)
    sums[t / EVERY] = value;
  for (int half = 128 / EVERY; half > 0; half /= 2) {
    __syncthreads();
    if (t < half)
      sums[t] += sums[t + half];
  }
  if (t == 0)
    ATOMIC_ADD(out, sums[0]);
}

template <bool FIXED, int BINS, int ITEMS> __global__ void histogram(const int *in, int *out) {
  __shared__ int own[BINS];
  for (int bin = threadIdx.x; FIXED && bin < BINS; bin += blockDim.x)
    own[bin] = 0;
  __syncthreads();
  for (int item = 0; item < ITEMS; item++) {
    unsigned at = item * threads() + thread(), bin = ((at * 2654435761u >> 13) + in[at]) % BINS;
    ATOMIC_ADD(FIXED ? &own[bin] : &out[bin], 1);
  }
  __syncthreads();
  for (int bin = threadIdx.x; FIXED && bin < BINS; bin += blockDim.x)
    ATOMIC_ADD(&out[bin], own[bin]);
}

template <bool FIXED, int SIZE, int ROUNDS, int STEPS> __global__ void window(const float *in, float *out) {
  float x = in[thread()], kept[SIZE], sum = 0;
  int turn = FIXED ? 0 : x;
#pragma unroll
  for (int k = 0; k < SIZE; k++)
    kept[k] = x * k + 1;
#pragma unroll
  for (int k = 0; k < ROUNDS; k++)
    sum = sum * x + kept[k % SIZE + turn];
  out[thread()] = compute<STEPS>(sum);
}

template <bool FIXED, int ARRAYS, int STEPS> __global__ void halved(const float *in, float *out) {
  float x = compute<STEPS>(stream<FIXED ? ARRAYS / 2 : ARRAYS>(in));
  out[thread()] = x;
  if (!FIXED)
    out[threads() + thread()] = x;
}

// Each block walks down a column of its own, in a matrix whose rows are 48 KB apart.
template <bool FIXED, int ROWS> __global__ void columns(const float *in, float *out) {
  int pitch = FIXED ? 12288 + 64 : 12288, row = blockIdx.x * 2 + threadIdx.x / 64;
  for (int k = 0; k < ROWS; k++) {
    int at = row % 160 * pitch + k * 1536 + threadIdx.x % 64;
    out[at] = in[at];
  }
}

int main() {
  PAIR("uncoalesced", records, (240, 256), 4, 4, 0);
  PAIR("uncoalesced", records, (480, 256), 3, 3, 0);
  PAIR("uncoalesced", records, (240, 256), 16, 1, 0);
  PAIR("uncoalesced", records, (120, 256), 2, 1, 1024);
  PAIR("uncoalesced", scatter, (240, 256), 8, 32);
  PAIR("uncoalesced", scatter, (120, 256), 2, 1024);
  PAIR("uncoalesced", shifted, (480, 256), 1, 0);
  PAIR("uncoalesced", shifted, (120, 256), 1, 1024);
  PAIR("uncoalesced", row_sums, (60, 128), 32);
  PAIR("uncoalesced", add, (dim3(15, 15), dim3(16, 16)), 240);
  PAIR("uncoalesced", product, (dim3(7, 7), dim3(16, 16)), 112);
  PAIR("local_memory", window, (240, 256), 8, 16, 0);
  PAIR("local_memory", window, (120, 256), 2, 2, 1024);
  PAIR("bandwidth", halved, (480, 256), 8, 0);
  PAIR("bandwidth", halved, (120, 256), 4, 512);
  PAIR("memory_queues", columns, (320, 128), 4);
  if (generation() >= 12) {
    PAIR("atomic_contention", total, (60, 256), 1, 1, 0);
    PAIR("atomic_contention", histogram, (60, 256), 256, 4);
    PAIR("atomic_contention", histogram, (120, 256), 2048, 4);
    PAIR("atomic_contention", total, (120, 256), 32, 1, 1024);
  }
}
