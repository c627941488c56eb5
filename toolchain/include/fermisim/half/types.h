/* The types of <cuda_fp16.h>, and their conversions. Every board has these. */
#ifndef __FERMISIM_HALF_TYPES_H__
#define __FERMISIM_HALF_TYPES_H__
#pragma clang system_header

namespace __halves {
enum Rounding { rn, rz, ru, rd };

#ifdef __CUDA_ARCH__
__FERMISIM_HALF_INLINE float from_half(unsigned short bits) {
    float value;
    __asm__("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

#define __FERMISIM_TO_HALF(From, from, type)                                                       \
    __FERMISIM_HALF_INLINE unsigned short to_half(From value, Rounding rounding = rn) {            \
        unsigned short bits;                                                                       \
        switch (rounding) {                                                                        \
        case rn: __asm__("cvt.rn.f16" type " %0, %1;" : "=h"(bits) : from(value)); break;          \
        case rz: __asm__("cvt.rz.f16" type " %0, %1;" : "=h"(bits) : from(value)); break;          \
        case ru: __asm__("cvt.rp.f16" type " %0, %1;" : "=h"(bits) : from(value)); break;          \
        case rd: __asm__("cvt.rm.f16" type " %0, %1;" : "=h"(bits) : from(value)); break;          \
        }                                                                                          \
        return bits;                                                                               \
    }
__FERMISIM_TO_HALF(float, "f", ".f32")
__FERMISIM_TO_HALF(double, "d", ".f64")
#undef __FERMISIM_TO_HALF
#else
__FERMISIM_HALF_INLINE float from_half(unsigned short bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const float size = exponent == 31 ? (fraction ? NAN : INFINITY)
                       : exponent     ? ldexpf(1024 + fraction, exponent - 25)
                                      : ldexpf(fraction, -24);
    return bits >> 15 ? -size : size;
}

__FERMISIM_HALF_INLINE unsigned short to_half(double value, Rounding rounding = rn) {
    const int sign = __builtin_signbit(value) ? 0x8000 : 0, infinity = 0x7c00;
    if (value != value)
        return 0x7fff;
    if (fabs(value) == INFINITY)
        return sign | infinity;
    const double size = fmin(fabs(value), 65536.0);
    const int exponent = ilogb(fmax(size, 1.0 / 16384));
    const double steps = ldexp(size, 10 - exponent);
    const bool is_outward = rounding == (sign ? rd : ru);
    const double whole = rounding == rn ? rint(steps) : is_outward ? ceil(steps) : floor(steps);
    const int bits = ((exponent + 14) << 10) + int(whole);
    return sign | (bits == infinity && rounding != rn && !is_outward ? infinity - 1 : bits);
}
#endif
} // namespace __halves

struct __align__(2) __half_raw { unsigned short x; };
struct __align__(4) __half2_raw { unsigned short x, y; };

struct __align__(2) __half {
    unsigned short __x;

    __half() = default;
    __FERMISIM_HALF_INLINE constexpr __half(__half_raw __raw) : __x(__raw.x) {}
    __FERMISIM_HALF_INLINE __half(float __value) : __x(__halves::to_half(__value)) {}
    __FERMISIM_HALF_INLINE __half(double __value) : __x(__halves::to_half(__value)) {}
    /* A float holds every integer that a half can come near. */
    template <class _Integer, class = decltype(_Integer() % 2), class = decltype(_Integer(1) << 1)>
    __FERMISIM_HALF_INLINE __half(_Integer __value) : __half(float(__value)) {}

    __FERMISIM_HALF_INLINE operator float() const { return __halves::from_half(__x); }
    __FERMISIM_HALF_INLINE operator __half_raw() const { return {__x}; }
};

struct __align__(4) __half2 {
    __half x, y;

    __half2() = default;
    __FERMISIM_HALF_INLINE constexpr __half2(const __half &__low, const __half &__high)
        : x(__low), y(__high) {}
    __FERMISIM_HALF_INLINE constexpr __half2(__half2_raw __raw)
        : x(__half_raw{__raw.x}), y(__half_raw{__raw.y}) {}

    __FERMISIM_HALF_INLINE operator __half2_raw() const { return {x.__x, y.__x}; }
};

typedef __half half, __nv_half, nv_half;
typedef __half2 half2, __nv_half2, nv_half2;

__FERMISIM_HALF_INLINE __half __ushort_as_half(unsigned short __a) { return __half_raw{__a}; }
__FERMISIM_HALF_INLINE __half __short_as_half(short __a) { return __ushort_as_half(__a); }
__FERMISIM_HALF_INLINE unsigned short __half_as_ushort(__half __a) { return __a.__x; }
__FERMISIM_HALF_INLINE short __half_as_short(__half __a) { return __a.__x; }

__FERMISIM_HALF_INLINE __half __float2half(float __a) { return __a; }
__FERMISIM_HALF_INLINE __half __double2half(double __a) { return __a; }
__FERMISIM_HALF_INLINE float __half2float(__half __a) { return __a; }

/* An integer that is out of range becomes the nearest that is in it, and a NaN becomes zero. */
#define __FERMISIM_HALF_INTEGER(name, Integer, least, most, mode, whole)                           \
    __FERMISIM_HALF_INLINE __half __##name##2half_##mode(Integer __a) {                            \
        return __float2half_##mode(float(__a));                                                    \
    }                                                                                              \
    __FERMISIM_HALF_INLINE Integer __half2##name##_##mode(__half __a) {                            \
        const float __v = whole(float(__a));                                                       \
        return __v != __v ? 0 : __v <= least ? least : __v >= most ? most : (Integer)__v;          \
    }
#define __FERMISIM_HALF_ROUNDING(mode, whole)                                                      \
    __FERMISIM_HALF_INLINE __half __float2half_##mode(float __a) {                                 \
        return __ushort_as_half(__halves::to_half(__a, __halves::mode));                           \
    }                                                                                              \
    __FERMISIM_HALF_INTEGER(short, short, SHRT_MIN, SHRT_MAX, mode, whole)                         \
    __FERMISIM_HALF_INTEGER(ushort, unsigned short, 0, USHRT_MAX, mode, whole)                     \
    __FERMISIM_HALF_INTEGER(int, int, INT_MIN, INT_MAX, mode, whole)                               \
    __FERMISIM_HALF_INTEGER(uint, unsigned int, 0, UINT_MAX, mode, whole)                          \
    __FERMISIM_HALF_INTEGER(ll, long long, LLONG_MIN, LLONG_MAX, mode, whole)                      \
    __FERMISIM_HALF_INTEGER(ull, unsigned long long, 0, ULLONG_MAX, mode, whole)
__FERMISIM_HALF_ROUNDING(rn, rintf)
__FERMISIM_HALF_ROUNDING(rz, truncf)
__FERMISIM_HALF_ROUNDING(ru, ceilf)
__FERMISIM_HALF_ROUNDING(rd, floorf)
#undef __FERMISIM_HALF_ROUNDING
#undef __FERMISIM_HALF_INTEGER

__FERMISIM_HALF_INLINE __half2 make_half2(__half __x, __half __y) { return {__x, __y}; }
__FERMISIM_HALF_INLINE __half2 __halves2half2(__half __x, __half __y) { return {__x, __y}; }
__FERMISIM_HALF_INLINE __half2 __half2half2(__half __a) { return {__a, __a}; }
__FERMISIM_HALF_INLINE __half2 __floats2half2_rn(float __x, float __y) { return {__x, __y}; }
__FERMISIM_HALF_INLINE __half2 __float2half2_rn(float __a) { return __half2half2(__a); }
__FERMISIM_HALF_INLINE __half2 __float22half2_rn(float2 __a) { return {__a.x, __a.y}; }
__FERMISIM_HALF_INLINE float2 __half22float2(__half2 __a) { return make_float2(__a.x, __a.y); }
__FERMISIM_HALF_INLINE float __low2float(__half2 __a) { return __a.x; }
__FERMISIM_HALF_INLINE float __high2float(__half2 __a) { return __a.y; }
__FERMISIM_HALF_INLINE __half __low2half(__half2 __a) { return __a.x; }
__FERMISIM_HALF_INLINE __half __high2half(__half2 __a) { return __a.y; }
__FERMISIM_HALF_INLINE __half2 __low2half2(__half2 __a) { return {__a.x, __a.x}; }
__FERMISIM_HALF_INLINE __half2 __high2half2(__half2 __a) { return {__a.y, __a.y}; }
__FERMISIM_HALF_INLINE __half2 __lowhigh2highlow(__half2 __a) { return {__a.y, __a.x}; }
__FERMISIM_HALF_INLINE __half2 __lows2half2(__half2 __a, __half2 __b) { return {__a.x, __b.x}; }
__FERMISIM_HALF_INLINE __half2 __highs2half2(__half2 __a, __half2 __b) { return {__a.y, __b.y}; }

#endif
