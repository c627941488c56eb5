/* Half precision: `half` and `half2`. */
#ifndef __CUDA_FP16_H__
#define __CUDA_FP16_H__
#pragma GCC system_header

#include "vector_functions.h"

#ifdef __cplusplus
#include <limits.h>
#include <math.h>

#define __CUDA_FP16_TYPES_EXIST__
#ifdef __CUDA__
/* With no lines of their own, these count as the line that calls them. */
#define __FERMISIM_HALF_INLINE __host__ __device__ __forceinline__ __attribute__((nodebug))
#else
#define __FERMISIM_HALF_INLINE inline
#endif

#include "fermisim/half/types.h"

#include "fermisim/half/arithmetic.h"

#if defined __CUDA__ && (!defined __CUDA_ARCH__ || __CUDA_ARCH__ >= 530)
__FERMISIM_SHUFFLES(__half)
__FERMISIM_SHUFFLES(__half2)

__FERMISIM_DEFAULT __device__ __half atomicAdd(__half *__address, __half __value) {
    __asm__ volatile("atom.add.noftz.f16 %0, [%1], %2;"
                     : "=h"(__value.__x)
                     : "l"(__address), "h"(__value.__x)
                     : "memory");
    return __value;
}

__FERMISIM_DEFAULT __device__ __half2 atomicAdd(__half2 *__address, __half2 __value) {
    unsigned int __old;
    __asm__ volatile("atom.add.noftz.f16x2 %0, [%1], %2;"
                     : "=r"(__old)
                     : "l"(__address), "r"(__halves::bits_of(__value))
                     : "memory");
    return __halves::pair_of(__old);
}
#elif defined __CUDA__
__FERMISIM_REFUSE_ATOMIC(7.0, atomicAdd, __half)
__FERMISIM_REFUSE_ATOMIC(6.0, atomicAdd, __half2)
#endif

#endif
#endif
