/* bfloat16, the upper half of a float, and its conversions. Arithmetic on it came with compute
   capability 8.0, so in an expression it becomes a float. */
#ifndef __CUDA_BF16_H__
#define __CUDA_BF16_H__
#pragma GCC system_header

#include "vector_functions.h"

#ifdef __cplusplus
#define __FERMISIM_BF16 __host__ __device__ __forceinline__

struct __align__(2) __nv_bfloat16 {
    unsigned short __x;

    __nv_bfloat16() = default;

    /* To the nearest, and of two to the even. */
    __FERMISIM_BF16 __nv_bfloat16(float __value) {
        unsigned int __bits;
        __builtin_memcpy(&__bits, &__value, sizeof __bits);
        __x = __value != __value ? 0x7fff : (__bits + 0x7fff + (__bits >> 16 & 1)) >> 16;
    }

    __FERMISIM_BF16 operator float() const {
        const unsigned int __bits = (unsigned int)__x << 16;
        float __value;
        __builtin_memcpy(&__value, &__bits, sizeof __value);
        return __value;
    }
};

struct __align__(4) __nv_bfloat162 { __nv_bfloat16 x, y; };

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

__FERMISIM_BF16 __nv_bfloat16 __float2bfloat16(float __a) { return __a; }
__FERMISIM_BF16 __nv_bfloat16 __float2bfloat16_rn(float __a) { return __a; }
__FERMISIM_BF16 float __bfloat162float(__nv_bfloat16 __a) { return __a; }
__FERMISIM_BF16 __nv_bfloat162 __floats2bfloat162_rn(float __a, float __b) { return {__a, __b}; }
__FERMISIM_BF16 float2 __bfloat1622float2(__nv_bfloat162 __a) { return make_float2(__a.x, __a.y); }

#undef __FERMISIM_BF16
#endif
#endif
