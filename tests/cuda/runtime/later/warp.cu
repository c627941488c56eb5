// Shuffles, matches, and the atomics, loads and packed arithmetic that came after Fermi.
#include "../check.h"

template <class T> struct Lanes { T of[32]; };

template <class T> __host__ __device__ T own(int lane) { return T(lane * 1000003LL << sizeof(T)); }

template <class T> __global__ void shuffle(Lanes<T> *out, int by, int width) {
  const int lane = threadIdx.x;
  const T value = own<T>(lane);
  out[0].of[lane] = __shfl_sync(~0u, value, by + lane * 3, width);
  out[1].of[lane] = __shfl_up_sync(~0u, value, by, width);
  out[2].of[lane] = __shfl_down(value, by, width);
  out[3].of[lane] = __shfl_xor_sync(~0u, value, by, width);
}

template <class T> void shuffles_of() {
  Lanes<T> *out = on_device<Lanes<T>>(4);
  for (int width : {2, 8, 32}) {
    for (int by : {0, 1, 5, 16, 31}) {
      shuffle<<<1, 32>>>(out, by, width);
      const Lanes<T> got[] = {fetch(out), fetch(out + 1), fetch(out + 2), fetch(out + 3)};
      for (int lane = 0; lane < 32; lane++) {
        const int first = lane / width * width, end = first + width;
        EXPECT(got[0].of[lane] == own<T>(first + (by + lane * 3) % width));
        EXPECT(got[1].of[lane] == own<T>(lane - by >= first ? lane - by : lane));
        EXPECT(got[2].of[lane] == own<T>(lane + by < end ? lane + by : lane));
        EXPECT(got[3].of[lane] == own<T>((lane ^ by) < end ? lane ^ by : lane));
      }
    }
  }
}

void shuffles() { shuffles_of<int>(), shuffles_of<float>(), shuffles_of<double>(), shuffles_of<long>(); }

// A scan that uses the instruction's predicate, as libraries write it.
__global__ void scan(Lanes<int> *out) {
  int sum = threadIdx.x;
  for (int by = 1; by < 16; by *= 2)
    asm volatile("{ .reg .b32 r; .reg .pred p; shfl.sync.up.b32 r|p, %0, %1, 0x1000, -1; @p add.s32 %0, r, %0; }"
                 : "+r"(sum)
                 : "r"(by));
  out->of[threadIdx.x] = sum;
}

void predicates() {
  Lanes<int> *out = on_device<Lanes<int>>(1);
  scan<<<1, 32>>>(out);
  const Lanes<int> got = fetch(out);
  for (int lane = 0; lane < 32; lane++) EXPECT(got.of[lane] == (lane / 16 * 16 + lane) * (lane % 16 + 1) / 2);
}

__global__ void match(Lanes<unsigned> *out) {
  const int lane = threadIdx.x;
  if (lane >= 24) return;
  int all;
  out[0].of[lane] = __match_any_sync(__activemask(), (lane % 3LL) << 40);
  out[1].of[lane] = __match_all_sync(0xffu << lane / 8 * 8, lane < 12 ? 1.0f : 2.0f, &all) + all;
}

void matches() {
  Lanes<unsigned> *out = on_device<Lanes<unsigned>>(2);
  match<<<1, 32>>>(out);
  const Lanes<unsigned> any = fetch(out), all = fetch(out + 1);
  for (int lane = 0; lane < 24; lane++) {
    EXPECT(any.of[lane] == 0x249249u << lane % 3);
    EXPECT(all.of[lane] == (lane < 8 ? 0x100u : lane < 16 ? 0 : 0xff0001u));
  }
}

struct Totals {
  double sum, shared_sum;
  long long least, most;
  unsigned long long unsigned_most, bits;
  unsigned short counts[2];
};

__global__ void accumulate(Totals *totals) {
  __shared__ double sum;
  sum = 0;
  __syncthreads();
  const long long value = (threadIdx.x - 20LL) * (1LL << 33);
  atomicAdd(&totals->sum, 1 + 0x1p-40);
  atomicAdd_block(&sum, 0.5);
  atomicMin(&totals->least, value), atomicMax(&totals->most, value);
  atomicMax(&totals->unsigned_most, (unsigned long long)value);
  atomicXor(&totals->bits, 1ull << threadIdx.x);
  unsigned short *count = &totals->counts[threadIdx.x % 4 > 0], seen = 0, guess;
  do seen = atomicCAS(count, guess = seen, (unsigned short)(seen + 1));
  while (seen != guess);
  __syncthreads();
  totals->shared_sum = sum;
}

void atomics() {
  Totals *totals = on_device<Totals>(1);
  OK(cudaMemset(totals, 0, sizeof *totals));
  accumulate<<<3, 64>>>(totals);
  const Totals got = fetch(totals);
  EXPECT(got.sum == 192 * (1 + 0x1p-40) && got.shared_sum == 32);
  EXPECT(got.least == -20 * (1LL << 33) && got.most == 43LL << 33);
  EXPECT(got.unsigned_most == 0 - (1ull << 33) && got.bits == ~0ull);
  EXPECT(got.counts[0] == 48 && got.counts[1] == 144);
}

__global__ void compute(Lanes<unsigned> *out, const uint4 *in) {
  const uint4 wide = __ldcg(in);
  const unsigned a = __ldg(&in->x), b = __ldcv(&in->y);
  const unsigned results[] = {wide.w, unsigned(__ldcg((const signed char *)in + 3)),
                              __funnelshift_l(a, b, 40), __funnelshift_rc(a, b, 40),
                              __vadd4(a, b), __vaddus4(a, b), __vsubss2(a, b), __vabsss4(a),
                              __vcmplts4(a, b), __vsadu4(a, b), __vavgs4(a, b),
                              unsigned(__dp4a(int(a), int(b), 7)), __dp2a_hi(a, b, 1u)};
  for (unsigned n = 0; n < sizeof results / 4; n++) __stcg(&out->of[n], results[n]);
}

void words() {
  const uint4 in = {0x80ff107f, 0x7f0210f0, 3, 4};
  uint4 *copy = on_device<uint4>(1);
  Lanes<unsigned> *out = on_device<Lanes<unsigned>>(1);
  OK(cudaMemcpy(copy, &in, sizeof in, cudaMemcpyHostToDevice));
  compute<<<1, 1>>>(out, copy);
  const unsigned wanted[] = {4, 0xffffff80, 0x0210f080, in.y, 0xff01206f, 0xffff20ff, 0x8000ff8f,
                             0x7f01107f, 0xffff0000, 1 + 253 + 0 + 113, 0xff011038,
                             unsigned(-128 * 127 - 2 + 256 - 127 * 16 + 7), 0x107f * 2 + 0x80ff * 0x7f + 1};
  const Lanes<unsigned> got = fetch(out);
  EXPECT(memcmp(got.of, wanted, sizeof wanted) == 0);
}

__global__ void mark(unsigned long long *sum) {
  if (blockIdx.x % 4096 == 1) atomicAdd(sum, blockIdx.x * 0x10001ull * gridDim.x);
}

void vast_grid() {
  unsigned long long *sum = on_device<unsigned long long>(1), wanted = 0;
  OK(cudaMemset(sum, 0, 8));
  for (unsigned blocks : {9000, 70000}) {
    mark<<<blocks, 1>>>(sum);
    for (unsigned block = 1; block < blocks; block += 4096) wanted += block * 0x10001ull * blocks;
    EXPECT(fetch(sum) == wanted);
  }
}

__global__ void short_sum(int *out) {
  if (threadIdx.x >= 20) return;
  *out = __shfl_down_sync(~0u, 1, 16) + __shfl_sync(1, 1, 0) * 0;
  if (threadIdx.x < 4) out[1] = __shfl_sync(1, threadIdx.x, 0);
}

void absent_lanes() { short_sum<<<1, 32>>>(on_device<int>(2)); }

__global__ void swap_across(int *out) {
  if (threadIdx.x & 1)
    out[threadIdx.x] = __shfl_xor_sync(~0u, 1, 1);
  else
    atomicAdd(out, __shfl_down_sync(~0u, 2, 1));
}

void across_a_branch() {
  swap_across<<<1, 32>>>(on_device<int>(32));
  EXPECT(cudaDeviceSynchronize() == cudaErrorLaunchFailure);
}

// No element of `zeros` is negative, but the compiler cannot know that. So the lanes part, and
// their reconvergence point lies beyond the place where they must meet.
#define DETOUR(name, detour)                                                                       \
  __global__ void name(int *zeros, int *out, int rounds) {                                         \
    int lane = threadIdx.x % 32, sum = 0;                                                          \
    for (int round = 0; round < rounds; round++) {                                                 \
      detour {                                                                                     \
        sum += __shfl_xor_sync(~0u, lane + round, 1) + __popc(__ballot_sync(~0u, true));           \
      }                                                                                            \
    }                                                                                              \
    out[threadIdx.x] = sum;                                                                        \
  }
DETOUR(either, if (lane % 2 || zeros[lane] >= 0))
DETOUR(three_ways, if (lane % 3 == 0 || (lane % 3 == 1 && zeros[0] >= 0) || zeros[lane] >= 0))
DETOUR(may_break, if (lane % 2 && zeros[lane] < 0) break;)
DETOUR(may_continue, if (lane < 5 && atomicAdd(zeros + lane, 0) < 0) continue;)

// As nvcc writes a ballot.
__global__ void one_instruction(int *zeros, int *out) {
  if (threadIdx.x % 2 || zeros[threadIdx.x] >= 0)
    asm volatile("{ .reg .pred p; setp.eq.s32 p, 0, 0; vote.sync.ballot.b32 %0, p, -1; }" : "=r"(out[threadIdx.x]));
}

void detours() {
  int *zeros = on_device<int>(32), *out = on_device<int>(64);
  OK(cudaMemset(zeros, 0, 32 * sizeof *zeros));
  void (*const kernels[])(int *, int *, int) = {either, three_ways, may_break, may_continue};
  for (auto kernel : kernels) {
    kernel<<<1, 64>>>(zeros, out, 5);
    for (int thread = 0; thread < 64; thread += 7)
      EXPECT(fetch(out + thread) == 5 * ((thread % 32 ^ 1) + 2 + 32));
  }
  one_instruction<<<1, 32>>>(zeros, out);
  EXPECT(fetch(out) == -1 && fetch(out + 1) == -1);
}

int main(int argc, char **argv) {
  const Case cases[] = {CASE(shuffles), CASE(predicates), CASE(matches), CASE(atomics), CASE(words),
                        CASE(vast_grid), CASE(detours), CASE(absent_lanes), CASE(across_a_branch)};
  return run_case(cases, argc, argv);
}
