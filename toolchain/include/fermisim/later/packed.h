/* Funnel shifts, and integer arithmetic on the bytes or halfwords of a word. Fermi has no unit for
   those, so they are computed part by part. */
#ifndef __FERMISIM_LATER_PACKED_H__
#define __FERMISIM_LATER_PACKED_H__
#pragma clang system_header

#include "refuse.h"

#if __FERMISIM_HAS(350)
#define __FERMISIM_FUNNEL(name, mode)                                                              \
    __FERMISIM_DEFAULT __device__ unsigned int name(unsigned int __low, unsigned int __high,       \
                                                    unsigned int __by) {                           \
        __asm__("shf." mode ".b32 %0, %1, %2, %3;" : "=r"(__low) : "r"(__low), "r"(__high), "r"(__by));\
        return __low;                                                                              \
    }
#else
#define __FERMISIM_FUNNEL(name, mode) __FERMISIM_REFUSE(3.5, name)
#endif
__FERMISIM_FUNNEL(__funnelshift_l, "l.wrap")
__FERMISIM_FUNNEL(__funnelshift_lc, "l.clamp")
__FERMISIM_FUNNEL(__funnelshift_r, "r.wrap")
__FERMISIM_FUNNEL(__funnelshift_rc, "r.clamp")

/* In `result`, a and b are parts of the type Part, widened, which range from `least` to `most`.
   `join` puts a part's result into the word. The host pass needs only the names. */
#if defined __CUDA_ARCH__ && __CUDA_ARCH__ >= 300
#define __FERMISIM_PARTS(name, Part, join, result)                                                 \
    __FERMISIM_DEFAULT __device__ unsigned int name(unsigned int __x, unsigned int __y = 0) {      \
        const int __bits = 8 * sizeof(Part), __all = (1 << __bits) - 1;                            \
        const int most = (Part)-1 < 0 ? __all / 2 : __all, least = most - __all;                   \
        unsigned int __word = 0;                                                                   \
        for (int __shift = 0; __shift < 32; __shift += __bits) {                                   \
            const int a = (Part)(__x >> __shift), b = (Part)(__y >> __shift);                      \
            __word += join(unsigned(result));                                                      \
        }                                                                                          \
        return __word;                                                                             \
    }
#else
#define __FERMISIM_PARTS(name, Part, join, result) __FERMISIM_REFUSE(3.0, name)
#endif
#define __FERMISIM_BESIDE(part) ((part) & __all) << __shift
#define __FERMISIM_SUMMED(part) (part)
#define __FERMISIM_CLAMPED(value) ((value) < least ? least : (value) > most ? most : (value))
#define __FERMISIM_SIGNED(name, join, result)                                                      \
    __FERMISIM_PARTS(name##2, short, join, result)                                                 \
    __FERMISIM_PARTS(name##4, signed char, join, result)
#define __FERMISIM_UNSIGNED(name, join, result)                                                    \
    __FERMISIM_PARTS(name##2, unsigned short, join, result)                                        \
    __FERMISIM_PARTS(name##4, unsigned char, join, result)
#define __FERMISIM_EITHER(name, join, result)                                                      \
    __FERMISIM_SIGNED(name##s, join, result) __FERMISIM_UNSIGNED(name##u, join, result)
#define __FERMISIM_ORDER(name, truth)                                                              \
    __FERMISIM_UNSIGNED(name##eq, __FERMISIM_BESIDE, a == b ? truth : 0)                           \
    __FERMISIM_UNSIGNED(name##ne, __FERMISIM_BESIDE, a != b ? truth : 0)                           \
    __FERMISIM_EITHER(name##lt, __FERMISIM_BESIDE, a < b ? truth : 0)                              \
    __FERMISIM_EITHER(name##le, __FERMISIM_BESIDE, a <= b ? truth : 0)                             \
    __FERMISIM_EITHER(name##gt, __FERMISIM_BESIDE, a > b ? truth : 0)                              \
    __FERMISIM_EITHER(name##ge, __FERMISIM_BESIDE, a >= b ? truth : 0)

__FERMISIM_SIGNED(__vabs, __FERMISIM_BESIDE, a < 0 ? -a : a)
__FERMISIM_SIGNED(__vabsss, __FERMISIM_BESIDE, __FERMISIM_CLAMPED(a < 0 ? -a : a))
__FERMISIM_SIGNED(__vneg, __FERMISIM_BESIDE, -a)
__FERMISIM_SIGNED(__vnegss, __FERMISIM_BESIDE, __FERMISIM_CLAMPED(-a))
__FERMISIM_SIGNED(__vadd, __FERMISIM_BESIDE, a + b)
__FERMISIM_SIGNED(__vaddss, __FERMISIM_BESIDE, __FERMISIM_CLAMPED(a + b))
__FERMISIM_UNSIGNED(__vaddus, __FERMISIM_BESIDE, __FERMISIM_CLAMPED(a + b))
__FERMISIM_SIGNED(__vsub, __FERMISIM_BESIDE, a - b)
__FERMISIM_SIGNED(__vsubss, __FERMISIM_BESIDE, __FERMISIM_CLAMPED(a - b))
__FERMISIM_UNSIGNED(__vsubus, __FERMISIM_BESIDE, __FERMISIM_CLAMPED(a - b))
__FERMISIM_UNSIGNED(__vhaddu, __FERMISIM_BESIDE, (a + b) >> 1)
/* A mean is rounded away from zero. */
__FERMISIM_EITHER(__vavg, __FERMISIM_BESIDE, (a + b + (a + b >= 0)) >> 1)
__FERMISIM_EITHER(__vabsdiff, __FERMISIM_BESIDE, a < b ? b - a : a - b)
__FERMISIM_EITHER(__vsad, __FERMISIM_SUMMED, a < b ? b - a : a - b)
__FERMISIM_EITHER(__vmin, __FERMISIM_BESIDE, a < b ? a : b)
__FERMISIM_EITHER(__vmax, __FERMISIM_BESIDE, a < b ? b : a)
__FERMISIM_ORDER(__vcmp, -1)
__FERMISIM_ORDER(__vset, 1)

/* Dot products: of the parts of x, with the bytes of y from `first` on. */
#if __FERMISIM_HAS(610)
#define __FERMISIM_DOT(name, T, Part, Byte, first, Left, Right)                                    \
    __FERMISIM_DEFAULT __device__ T name(T __x, T __y, T __sum) {                                  \
        for (unsigned int __n = 0; __n < 4 / sizeof(Part); __n++)                                  \
            __sum += 1u * (Part)(__x >> 8 * sizeof(Part) * __n) * (Byte)(__y >> 8 * (first + __n));    \
        return __sum;                                                                              \
    }                                                                                              \
    __FERMISIM_DEFAULT __device__ T name(Left __x, Right __y, T __sum) {                           \
        return name(__builtin_bit_cast(T, __x), __builtin_bit_cast(T, __y), __sum);                \
    }
#define __FERMISIM_DOTS(name, bits, first, Left)                                                   \
    __FERMISIM_DOT(name, int, __INT##bits##_TYPE__, __INT8_TYPE__, first, Left, char4)             \
    __FERMISIM_DOT(name, unsigned int, __UINT##bits##_TYPE__, __UINT8_TYPE__, first, u##Left, uchar4)
#else
#define __FERMISIM_DOTS(name, bits, first, Left) __FERMISIM_REFUSE(6.1, name)
#endif
__FERMISIM_DOTS(__dp4a, 8, 0, char4)
__FERMISIM_DOTS(__dp2a_lo, 16, 0, short2)
__FERMISIM_DOTS(__dp2a_hi, 16, 2, short2)

#endif
