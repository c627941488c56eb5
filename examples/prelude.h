// The little of CUDA that the examples need, so that clang compiles them with no NVIDIA toolkit.
#pragma once
// fermisim itself compiles with all of CUDA's headers, which define this.
#ifndef __CUDACC__
#include <__clang_cuda_builtin_vars.h>

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
// With no line information of its own, inlined code takes its caller's.
#define INTRINSIC __attribute__((device, nodebug)) inline

struct __attribute__((aligned(16))) float4 { float x, y, z, w; };

INTRINSIC unsigned atomicAdd(unsigned *address, unsigned value) {
  return __nvvm_atom_add_gen_i((int *)address, value);
}

INTRINSIC float rsqrtf(float x) { return __nvvm_rsqrt_approx_f(x); }

INTRINSIC int __any(int predicate) {
  int result;
  asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; vote.any.pred p, p; selp.s32 %0, 1, 0, p; }"
               : "=r"(result) : "r"(predicate));
  return result;
}

INTRINSIC int __all(int predicate) {
  int result;
  asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; vote.all.pred p, p; selp.s32 %0, 1, 0, p; }"
               : "=r"(result) : "r"(predicate));
  return result;
}

INTRINSIC unsigned __ballot(int predicate) {
  unsigned result;
  asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; vote.ballot.b32 %0, p; }" : "=r"(result) : "r"(predicate));
  return result;
}

INTRINSIC int __shfl_xor_sync(unsigned mask, int value, int by) {
  asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, %3;" : "=r"(value) : "r"(value), "r"(by), "r"(mask));
  return value;
}

INTRINSIC int __popc(unsigned bits) { return __builtin_popcount(bits); }

template <class T, int dimensions, int mode = 0>
struct __attribute__((device_builtin_texture_type)) texture {};

INTRINSIC float tex2D(texture<float, 2> reference, float x, float y) {
  float4 texel;
  asm("tex.2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}];"
      : "=f"(texel.x), "=f"(texel.y), "=f"(texel.z), "=f"(texel.w) : "l"(reference), "f"(x), "f"(y));
  return texel.x;
}
#endif
