/* Shuffles and matches: the lanes of a warp read each other's registers. */
#ifndef __FERMISIM_LATER_WARP_H__
#define __FERMISIM_LATER_WARP_H__
#pragma clang system_header

#include "refuse.h"

#define __FERMISIM_FOR_NUMBERS(define)                                                             \
    define(int) define(unsigned int) define(long) define(unsigned long) define(long long)          \
    define(unsigned long long) define(float) define(double)

namespace __fermisim {
/* `bounds` has the bits that a segment's lanes share, and below them the furthest lane to read. */
#define __FERMISIM_SHUFFLE_MODE(Name, mode, furthest)                                              \
    struct Name {                                                                                  \
        __FERMISIM_DEVICE unsigned int word(unsigned int mask, unsigned int value, int by,         \
                                            int __width) {                                         \
            const int bounds = (32 - __width) << 8 | furthest;                                     \
            __asm__ volatile("shfl.sync." mode ".b32 %0, %1, %2, %3, %4;"                          \
                             : "=r"(value)                                                         \
                             : "r"(value), "r"(by), "r"(bounds), "r"(mask));                       \
            return value;                                                                          \
        }                                                                                          \
    };
__FERMISIM_SHUFFLE_MODE(FromLane, "idx", 31)
__FERMISIM_SHUFFLE_MODE(FromBelow, "up", 0)
__FERMISIM_SHUFFLE_MODE(FromAbove, "down", 31)
__FERMISIM_SHUFFLE_MODE(FromPartner, "bfly", 31)
#undef __FERMISIM_SHUFFLE_MODE

/* Shuffles a value of any type, a word at a time. */
template <class _Mode, class _Type>
__FERMISIM_DEVICE _Type shuffle(unsigned int mask, _Type value, int by, int __width) {
    unsigned int words[(sizeof value + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof value);
#pragma unroll
    for (unsigned int index = 0; index < sizeof words / 4; index++)
        words[index] = _Mode::word(mask, words[index], by, __width);
    __builtin_memcpy(&value, words, sizeof value);
    return value;
}
} // namespace __fermisim

#if __FERMISIM_HAS(300)
#define __FERMISIM_SHUFFLE(name, Mode, T)                                                          \
    __FERMISIM_DEFAULT __device__ T name##_sync(unsigned int __mask, T __value, int __by,          \
                                                int __width = 32) {                                \
        return __fermisim::shuffle<__fermisim::Mode>(__mask, __value, __by, __width);              \
    }                                                                                              \
    __FERMISIM_DEFAULT __device__ T name(T __value, int __by, int __width = 32) {                  \
        return __fermisim::shuffle<__fermisim::Mode>(~0u, __value, __by, __width);                 \
    }
#define __FERMISIM_SHUFFLES(T)                                                                     \
    __FERMISIM_SHUFFLE(__shfl, FromLane, T) __FERMISIM_SHUFFLE(__shfl_up, FromBelow, T)            \
    __FERMISIM_SHUFFLE(__shfl_down, FromAbove, T) __FERMISIM_SHUFFLE(__shfl_xor, FromPartner, T)
__FERMISIM_FOR_NUMBERS(__FERMISIM_SHUFFLES)
#else
#define __FERMISIM_SHUFFLE(name) __FERMISIM_REFUSE(3.0, name) __FERMISIM_REFUSE(3.0, name##_sync)
__FERMISIM_SHUFFLE(__shfl)
__FERMISIM_SHUFFLE(__shfl_up)
__FERMISIM_SHUFFLE(__shfl_down)
__FERMISIM_SHUFFLE(__shfl_xor)
#endif

namespace __fermisim {
#define __FERMISIM_MATCH_MODE(mode)                                                                \
    template <class _Type>                                                                         \
    __FERMISIM_DEVICE unsigned int match_##mode(unsigned int mask, _Type value) {                  \
        unsigned long long bits = 0;                                                               \
        __builtin_memcpy(&bits, &value, sizeof value);                                             \
        __asm__ volatile("match." #mode ".sync.b64 %0, %1, %2;" : "=r"(mask) : "l"(bits), "r"(mask));\
        return mask;                                                                               \
    }
__FERMISIM_MATCH_MODE(any)
__FERMISIM_MATCH_MODE(all)
#undef __FERMISIM_MATCH_MODE
} // namespace __fermisim

#if __FERMISIM_HAS(700)
#define __FERMISIM_MATCHES(T)                                                                      \
    __FERMISIM_DEFAULT __device__ unsigned int __match_any_sync(unsigned int __mask, T __value) {  \
        return __fermisim::match_any(__mask, __value);                                             \
    }                                                                                              \
    __FERMISIM_DEFAULT __device__ unsigned int __match_all_sync(unsigned int __mask, T __value,    \
                                                                int *__all_match) {                \
        __mask = __fermisim::match_all(__mask, __value);                                           \
        *__all_match = __mask != 0;                                                                \
        return __mask;                                                                             \
    }
__FERMISIM_FOR_NUMBERS(__FERMISIM_MATCHES)

/* A sleep may last any time up to twice what is asked, and here it takes none. */
__FERMISIM_DEFAULT __device__ void __nanosleep(unsigned int) { __asm__ volatile("" : : : "memory"); }
#else
__FERMISIM_REFUSE(7.0, __match_any_sync)
__FERMISIM_REFUSE(7.0, __match_all_sync)
__FERMISIM_REFUSE(7.0, __nanosleep)
#endif

__FERMISIM_REFUSE_EVERYWHERE(8.0, __reduce_add_sync)
__FERMISIM_REFUSE_EVERYWHERE(8.0, __reduce_min_sync)
__FERMISIM_REFUSE_EVERYWHERE(8.0, __reduce_max_sync)
__FERMISIM_REFUSE_EVERYWHERE(8.0, __reduce_and_sync)
__FERMISIM_REFUSE_EVERYWHERE(8.0, __reduce_or_sync)
__FERMISIM_REFUSE_EVERYWHERE(8.0, __reduce_xor_sync)

#endif
