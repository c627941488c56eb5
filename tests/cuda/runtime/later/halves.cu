// Half precision on the device, against the host's own and against known bits.
#include "../check.h"
#include <cuda_fp16.h>

struct Results { unsigned short of[24]; };

__host__ __device__ Results compute(half a, half b, half c, float f) {
  const half2 p = {a, b}, q = {b, c}, fused = __hfma2(p, q, __lowhigh2highlow(p));
  half stepped = a;
  stepped += b, stepped++;
  const half all[] = {a + b, a - b, a * b, a / b, -a, __habs(a), __hfma(a, b, c), __hmul_sat(a, b),
                      __hmin(a, b), __hmax(a, b), fused.x, fused.y, (p * q).y, stepped, hsqrt(a),
                      __hlt2(p, q).x, __hgeu(a, b), p == q, __float2half(f), __float2half_rz(f),
                      __float2half_ru(f), __float2half_rd(f), __double2half(f * 1.0000001),
                      __short_as_half(__half2short_rd(a))};
  Results results;
  for (int n = 0; n < 24; n++) results.of[n] = __half_as_ushort(all[n]);
  return results;
}

__host__ __device__ Results sample(unsigned n) {
  const unsigned short special[] = {0, 0x8000, 1, 0x3ff, 0x400, 0x3c00, 0x7bff, 0x7c00, 0xfc00, 0x7e01};
  const unsigned x = n * 2654435761u, y = x * 40503u;
  const half a = __ushort_as_half(n < 100 ? special[n % 10] : x >> 16);
  const half b = __ushort_as_half(n < 100 ? special[n / 10] : x >> 5);
  return compute(a, b, __ushort_as_half(y >> 16), float(a) * 1.0007f);
}

__global__ void samples(Results *out) { out[blockIdx.x * 128 + threadIdx.x] = sample(blockIdx.x * 128 + threadIdx.x); }

void arithmetic() {
  static Results got[4096];
  Results *out = on_device<Results>(4096);
  samples<<<32, 128>>>(out);
  OK(cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost));
  for (unsigned n = 0; n < 4096; n++) {
    const Results wanted = sample(n);
    for (int k = 0; k < 24; k++)
      if (got[n].of[k] != wanted.of[k]) printf("%u, %d: %x, not %x\n", n, k, got[n].of[k], wanted.of[k]);
  }
  EXPECT(__half_as_ushort(half(1.0f / 3)) == 0x3555 && __half_as_ushort(half(65520)) == 0x7c00);
  EXPECT(float(half(2048) + half(1)) == 2048 && __half_as_ushort(__float2half_rz(1e9f)) == 0x7bff);
}

__global__ void add_up(half2 *sums) {
  const half2 neighbour = __shfl_xor_sync(~0u, __floats2half2_rn(threadIdx.x, 0.25f), 1);
  atomicAdd(&sums[0], neighbour);
  atomicAdd(threadIdx.x < 5 ? &sums[1].x : &sums[1].y, half(1));
}

void atomics() {
  half2 *sums = on_device<half2>(2);
  OK(cudaMemset(sums, 0, 8));
  add_up<<<1, 32>>>(sums);
  const float2 pair = __half22float2(fetch(sums)), singles = __half22float2(fetch(sums + 1));
  EXPECT(pair.x == 496 && pair.y == 8 && singles.x == 5 && singles.y == 27);
}

int main(int argc, char **argv) {
  const Case cases[] = {CASE(arithmetic), CASE(atomics)};
  return run_case(cases, argc, argv);
}
