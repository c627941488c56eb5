/* Conversions in each rounding mode, and reinterpretation of bits. */
#ifndef __FERMISIM_CONVERT_H__
#define __FERMISIM_CONVERT_H__
#pragma clang system_header

#include "declare.h"

/* These are PTX because the optimiser turns some builtins into casts, which do not saturate. */
#define __FERMISIM_CONVERT(name, To, to, From, from, instruction)                                  \
    __FERMISIM_DEVICE To name(From __a) {                                                          \
        To __result;                                                                               \
        __asm__(instruction " %0, %1;" : "=" to(__result) : from(__a));                            \
        return __result;                                                                           \
    }
#define __FERMISIM_CONVERSIONS(name, To, to, From, from, types)                                    \
    __FERMISIM_CONVERT(name##_rn, To, to, From, from, "cvt.rn" types)                              \
    __FERMISIM_CONVERT(name##_rz, To, to, From, from, "cvt.rz" types)                              \
    __FERMISIM_CONVERT(name##_ru, To, to, From, from, "cvt.rp" types)                              \
    __FERMISIM_CONVERT(name##_rd, To, to, From, from, "cvt.rm" types)
#define __FERMISIM_BOTH_WAYS(Real, real, real_type, name, Integer, integer, integer_type)          \
    __FERMISIM_CONVERSIONS(__##Real##2##name, Integer, integer, Real, real,                        \
                           "i" integer_type real_type)                                             \
    __FERMISIM_CONVERSIONS(__##name##2##Real, Real, real, Integer, integer, real_type integer_type)

__FERMISIM_BOTH_WAYS(float, "f", ".f32", int, int, "r", ".s32")
__FERMISIM_BOTH_WAYS(float, "f", ".f32", uint, unsigned int, "r", ".u32")
__FERMISIM_BOTH_WAYS(float, "f", ".f32", ll, long long, "l", ".s64")
__FERMISIM_BOTH_WAYS(float, "f", ".f32", ull, unsigned long long, "l", ".u64")
__FERMISIM_BOTH_WAYS(double, "d", ".f64", int, int, "r", ".s32")
__FERMISIM_BOTH_WAYS(double, "d", ".f64", uint, unsigned int, "r", ".u32")
__FERMISIM_BOTH_WAYS(double, "d", ".f64", ll, long long, "l", ".s64")
__FERMISIM_BOTH_WAYS(double, "d", ".f64", ull, unsigned long long, "l", ".u64")
__FERMISIM_CONVERSIONS(__double2float, float, "f", double, "d", ".f32.f64")

/* A half is its 16 bits, as it was before CUDA had a type for it. <cuda_fp16.h> overrides these. */
template <int = 0>
__FERMISIM_CONVERT(__float2half_rn, unsigned short, "h", float, "f", "cvt.rn.f16.f32")
template <int = 0>
__FERMISIM_CONVERT(__half2float, float, "f", unsigned short, "h", "cvt.f32.f16")
#undef __FERMISIM_BOTH_WAYS
#undef __FERMISIM_CONVERSIONS
#undef __FERMISIM_CONVERT

#define __FERMISIM_REINTERPRET(name, To, From)                                                     \
    __FERMISIM_DEVICE To name(From __a) { return __builtin_bit_cast(To, __a); }
__FERMISIM_REINTERPRET(__float_as_int, int, float)
__FERMISIM_REINTERPRET(__float_as_uint, unsigned int, float)
__FERMISIM_REINTERPRET(__int_as_float, float, int)
__FERMISIM_REINTERPRET(__uint_as_float, float, unsigned int)
__FERMISIM_REINTERPRET(__double_as_longlong, long long, double)
__FERMISIM_REINTERPRET(__longlong_as_double, double, long long)
#undef __FERMISIM_REINTERPRET

__FERMISIM_DEVICE int __double2hiint(double __a) { return __nvvm_d2i_hi(__a); }
__FERMISIM_DEVICE int __double2loint(double __a) { return __nvvm_d2i_lo(__a); }
__FERMISIM_DEVICE double __hiloint2double(int __high, int __low) {
    return __nvvm_lohi_i2d(__low, __high);
}

#endif
