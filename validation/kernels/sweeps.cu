// Sweeps through global, shared and texture memory, in the patterns that SHOC measures, and two
// kernels that do little but stream: a sum, and a sum of matrices.
#include "common.h"

constexpr int THREADS = 32768;
// The accesses of a turn do not depend on each other, so all can be under way together.
constexpr int TURN = 16;

// A thread walks round `words`, a power of two, in steps of STEP.
template <int STEP>
__device__ inline float read(const float *from, int first, int words, int turns) {
  float sum = 0;
  for (int turn = 0; turn < turns; ++turn) {
    float values[TURN];
#pragma unroll
    for (int step = 0; step < TURN; ++step) {
      values[step] = from[(first + step * STEP) & (words - 1)];
    }
#pragma unroll
    for (int step = 1; step < TURN; ++step) {
      values[0] += values[step];
    }
    sum += values[0];
    first = (first + TURN * STEP) & (words - 1);
  }
  return sum;
}

template <int STEP> __device__ inline void write(float *to, int first, int words, int turns) {
  const auto value = static_cast<float>(global_thread());
  for (int turn = 0; turn < turns; ++turn) {
#pragma unroll
    for (int step = 0; step < TURN; ++step) {
      to[(first + step * STEP) & (words - 1)] = value;
    }
    first = (first + TURN * STEP) & (words - 1);
  }
}

// Neighbouring threads take neighbouring words.
KERNEL read_coalesced(const float *in, float *out, int words, int turns) {
  out[global_thread()] = read<THREADS>(in, global_thread(), words, turns);
}

KERNEL write_coalesced(const float * /*in*/, float *out, int words, int turns) {
  write<THREADS>(out, global_thread(), words, turns);
}

// Each thread has a piece of its own, and takes it word by word.
constexpr int PIECE_WORDS = 512;

KERNEL read_strided(const float *in, float *out, int words, int turns) {
  out[global_thread()] = read<1>(in, global_thread() * PIECE_WORDS, words, turns);
}

KERNEL write_strided(const float * /*in*/, float *out, int words, int turns) {
  write<1>(out, global_thread() * PIECE_WORDS, words, turns);
}

// SHOC's OpenCL programs have pieces twice as long, and on an HD 5870 so many threads.
constexpr int OPENCL_THREADS = 25600;

KERNEL read_coalesced_opencl(const float *in, float *out, int words, int turns) {
  out[global_thread()] = read<OPENCL_THREADS>(in, global_thread(), words, turns);
}

KERNEL write_coalesced_opencl(const float * /*in*/, float *out, int words, int turns) {
  write<OPENCL_THREADS>(out, global_thread(), words, turns);
}

KERNEL read_strided_opencl(const float *in, float *out, int words, int turns) {
  out[global_thread()] = read<1>(in, global_thread() * 2 * PIECE_WORDS, words, turns);
}

KERNEL write_strided_opencl(const float * /*in*/, float *out, int words, int turns) {
  write<1>(out, global_thread() * 2 * PIECE_WORDS, words, turns);
}

// Working out each address takes more instructions than the access, so these stay far below the
// banks' rate.
constexpr int SHARED_WORDS = 2048;

KERNEL read_shared(const float *in, float *out, int /*words*/, int turns) {
  __shared__ float ring[SHARED_WORDS];
  for (unsigned word = threadIdx.x; word < SHARED_WORDS; word += blockDim.x) {
    ring[word] = in[word];
  }
  __syncthreads();
  out[global_thread()] = read<1>(ring, threadIdx.x, SHARED_WORDS, turns);
}

KERNEL write_shared(const float * /*in*/, float *out, int /*words*/, int turns) {
  __shared__ float ring[SHARED_WORDS];
  write<1>(ring, threadIdx.x, SHARED_WORDS, turns);
  __syncthreads();
  out[global_thread()] = ring[threadIdx.x];
}

texture<float4, 2> square;

// A thread starts at its own texel and hops about, so that a warp's lanes soon share no line.
KERNEL read_texels(float *out, int side, int hops) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  float *result = &out[y * side + x];
  float sum = 0;
  for (int hop = 0; hop < hops; ++hop) {
    sum += tex2D(square, static_cast<float>(x), static_cast<float>(y)).x;
    x = (3 * x + 29) & (side - 1);
    y = (5 * y + 11) & (side - 1);
  }
  *result = sum;
}

constexpr int SUM_BLOCK = 256;

// A few blocks stride through the input, with two loads under way in each thread. A thread's sum is
// kept in shared memory all along.
KERNEL strided_sum(const float *in, float *sums, unsigned count) {
  __shared__ volatile float partial[SUM_BLOCK];
  const unsigned own = threadIdx.x;
  partial[own] = 0;
  const unsigned stride = 2 * SUM_BLOCK * gridDim.x;
  for (unsigned at = 2 * SUM_BLOCK * blockIdx.x + own; at < count; at += stride) {
    partial[own] += in[at] + in[at + SUM_BLOCK];
  }
  for (unsigned half = SUM_BLOCK / 2; half > 0; half /= 2) {
    __syncthreads();
    if (own < half) {
      partial[own] += partial[own + half];
    }
  }
  if (own == 0) {
    sums[blockIdx.x] = partial[0];
  }
}

KERNEL add_matrices(const float *a, const float *b, float *sum, unsigned columns, unsigned rows) {
  const unsigned column = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned row = blockIdx.y * blockDim.y + threadIdx.y;
  if (column < columns && row < rows) {
    const unsigned at = row * columns + column;
    sum[at] = a[at] + b[at];
  }
}
