/* The atomic functions that came after Fermi. */
#ifndef __FERMISIM_LATER_ATOMICS_H__
#define __FERMISIM_LATER_ATOMICS_H__
#pragma clang system_header

#include "../atomics.h"
#include "refuse.h"

#define __FERMISIM_LATER_ATOMIC(name, T, constraint, instruction)                                  \
    __FERMISIM_DEFAULT __device__ T name(T *__address, T __value) {                                \
        __asm__ volatile(instruction " %0, [%1], %2;"                                              \
                         : "=" constraint(__value)                                                 \
                         : "l"(__address), constraint(__value)                                     \
                         : "memory");                                                              \
        return __value;                                                                            \
    }
#define __FERMISIM_REFUSE_ATOMIC(capability, name, T)                                              \
    template <int = 0> __FERMISIM_NEEDS(capability) T name(T *, __fermisim::Any);

#if __FERMISIM_HAS(350)
#define __FERMISIM_WIDE_ATOMIC(name, with_sign, without_sign)                                      \
    __FERMISIM_LATER_ATOMIC(name, long long, "l", with_sign)                                       \
    __FERMISIM_LATER_ATOMIC(name, unsigned long long, "l", without_sign)
#else
#define __FERMISIM_WIDE_ATOMIC(name, with_sign, without_sign)                                      \
    __FERMISIM_REFUSE_ATOMIC(3.5, name, long long)                                                 \
    __FERMISIM_REFUSE_ATOMIC(3.5, name, unsigned long long)
#endif
__FERMISIM_WIDE_ATOMIC(atomicMin, "atom.min.s64", "atom.min.u64")
__FERMISIM_WIDE_ATOMIC(atomicMax, "atom.max.s64", "atom.max.u64")
__FERMISIM_WIDE_ATOMIC(atomicAnd, "atom.and.b64", "atom.and.b64")
__FERMISIM_WIDE_ATOMIC(atomicOr, "atom.or.b64", "atom.or.b64")
__FERMISIM_WIDE_ATOMIC(atomicXor, "atom.xor.b64", "atom.xor.b64")

#if __FERMISIM_HAS(600)
__FERMISIM_LATER_ATOMIC(atomicAdd, double, "d", "atom.add.f64")
#else
__FERMISIM_REFUSE_ATOMIC(6.0, atomicAdd, double)
#endif

#if __FERMISIM_HAS(700)
__FERMISIM_DEFAULT __device__ unsigned short atomicCAS(unsigned short *__address,
                                                       unsigned short __expected,
                                                       unsigned short __value) {
    __asm__ volatile("atom.cas.b16 %0, [%1], %2, %3;"
                     : "=h"(__value)
                     : "l"(__address), "h"(__expected), "h"(__value)
                     : "memory");
    return __value;
}
#else
template <int = 0>
__FERMISIM_NEEDS(7.0) unsigned short atomicCAS(unsigned short *, __fermisim::Any, __fermisim::Any);
#endif

/* Every atomic here is as wide in scope as can be asked. */
#if __FERMISIM_HAS(600)
#define __FERMISIM_SCOPE(name, scope)                                                              \
    template <class _Type, class... _Values>                                                       \
    __FERMISIM_DEVICE _Type name##scope(_Type *__address, _Values... __values) {                   \
        return name(__address, _Type(__values)...);                                                \
    }
#else
#define __FERMISIM_SCOPE(name, scope) __FERMISIM_REFUSE(6.0, name##scope)
#endif
#define __FERMISIM_SCOPES(name) __FERMISIM_SCOPE(name, _block) __FERMISIM_SCOPE(name, _system)
__FERMISIM_SCOPES(atomicAdd)
__FERMISIM_SCOPES(atomicSub)
__FERMISIM_SCOPES(atomicExch)
__FERMISIM_SCOPES(atomicMin)
__FERMISIM_SCOPES(atomicMax)
__FERMISIM_SCOPES(atomicInc)
__FERMISIM_SCOPES(atomicDec)
__FERMISIM_SCOPES(atomicCAS)
__FERMISIM_SCOPES(atomicAnd)
__FERMISIM_SCOPES(atomicOr)
__FERMISIM_SCOPES(atomicXor)

#endif
