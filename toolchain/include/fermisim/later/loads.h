/* Loads and stores that say how they are cached. The pointers are volatile only so that a
   program's own template of the same name is the better match. */
#ifndef __FERMISIM_LATER_LOADS_H__
#define __FERMISIM_LATER_LOADS_H__
#pragma clang system_header

#include "refuse.h"

#define __FERMISIM_REFUSE_LOAD(name)                                                               \
    template <class _Type> __FERMISIM_NEEDS(3.5) _Type name(const volatile _Type *);
#define __FERMISIM_PLAIN_LOAD(name)                                                                \
    template <class _Type> __FERMISIM_DEVICE _Type name(const volatile _Type *__address) {         \
        return *const_cast<const _Type *>(__address);                                              \
    }

/* These chips have no read-only data cache, so L1 stands in for it. */
#if __FERMISIM_HAS(350) && !(defined __FERMISIM_WITHOUT_LDG && defined __CUDA_ARCH__)
__FERMISIM_PLAIN_LOAD(__ldg)
#else
__FERMISIM_REFUSE_LOAD(__ldg)
#endif

#if __FERMISIM_HAS(350)
namespace __fermisim {
template <class _Type> struct Exactly { typedef _Type Type; };

/* A load of 1, 2, 4, 8 or 16 bytes with a cache operator. */
#define __FERMISIM_LOAD_PAST_L1(name, instruction)                                                 \
    template <class _Type> __FERMISIM_DEVICE _Type name(const volatile _Type *from) {              \
        unsigned long long bits[2];                                                                \
        switch (sizeof(_Type)) {                                                                   \
        case 1: __FERMISIM_LOAD_BITS(instruction ".u8 %0, [%2];"); break;                          \
        case 2: __FERMISIM_LOAD_BITS(instruction ".u16 %0, [%2];"); break;                         \
        case 4: __FERMISIM_LOAD_BITS(instruction ".u32 %0, [%2];"); break;                         \
        case 8: __FERMISIM_LOAD_BITS(instruction ".u64 %0, [%2];"); break;                         \
        default: __FERMISIM_LOAD_BITS(instruction ".v2.u64 {%0, %1}, [%2];");                      \
        }                                                                                          \
        _Static_assert(sizeof(_Type) <= sizeof bits, "no load is so wide");                        \
        _Type value;                                                                               \
        __builtin_memcpy(&value, bits, sizeof value);                                              \
        return value;                                                                              \
    }
#define __FERMISIM_LOAD_BITS(text)                                                                 \
    __asm__ volatile(text : "=l"(bits[0]), "=l"(bits[1]) : "l"(from) : "memory")
} // namespace __fermisim

__FERMISIM_LOAD_PAST_L1(__ldcg, "ld.cg")
__FERMISIM_LOAD_PAST_L1(__ldcv, "ld.cv")
/* The other operators advise on what to evict, which these caches take no advice on. */
__FERMISIM_PLAIN_LOAD(__ldca)
__FERMISIM_PLAIN_LOAD(__ldcs)
__FERMISIM_PLAIN_LOAD(__ldlu)
#define __FERMISIM_STORE(name)                                                                     \
    template <class _Type>                                                                         \
    __FERMISIM_DEVICE void name(volatile _Type *__address,                                         \
                                typename __fermisim::Exactly<_Type>::Type __value) {               \
        *const_cast<_Type *>(__address) = __value;                                                 \
    }
#else
__FERMISIM_REFUSE_LOAD(__ldcg)
__FERMISIM_REFUSE_LOAD(__ldcv)
__FERMISIM_REFUSE_LOAD(__ldca)
__FERMISIM_REFUSE_LOAD(__ldcs)
__FERMISIM_REFUSE_LOAD(__ldlu)
#define __FERMISIM_STORE(name) __FERMISIM_REFUSE(3.5, name)
#endif
__FERMISIM_STORE(__stwb)
__FERMISIM_STORE(__stcg)
__FERMISIM_STORE(__stcs)
__FERMISIM_STORE(__stwt)

#endif
