/* The arithmetic of <cuda_fp16.h>. The host has it too, and a device from cc 5.3 on. */
#ifndef __FERMISIM_HALF_ARITHMETIC_H__
#define __FERMISIM_HALF_ARITHMETIC_H__
#pragma clang system_header

#if defined __CUDA_ARCH__ && __CUDA_ARCH__ < 530
#define __FERMISIM_HALF(signature, ...)                                                            \
    inline signature __VA_ARGS__ __FERMISIM_NEEDS(5.3) signature;
#else
#define __FERMISIM_HALF(signature, ...) __FERMISIM_HALF_INLINE signature __VA_ARGS__
#endif

namespace __halves {
__FERMISIM_HALF_INLINE unsigned int bits_of(__half2 a) { return __builtin_bit_cast(unsigned int, a); }
__FERMISIM_HALF_INLINE __half2 pair_of(unsigned int a) { return __builtin_bit_cast(__half2, a); }

/* An instruction on a, b and c. The host rounds `exact`, a double, to the same half. */
#if defined __CUDA_ARCH__ && __CUDA_ARCH__ >= 530
#define __FERMISIM_HALF_INSTRUCTION(name, instruction, operands, exact)                            \
    __FERMISIM_HALF_INLINE __half name(__half a, __half b = {}, __half c = {}) {                   \
        __asm__(instruction ".f16 %0, " operands ";"                                               \
                : "=h"(a.__x) : "h"(a.__x), "h"(b.__x), "h"(c.__x));                               \
        return a;                                                                                  \
    }                                                                                              \
    __FERMISIM_HALF_INLINE __half2 name(__half2 a, __half2 b = {}, __half2 c = {}) {               \
        unsigned int bits;                                                                         \
        __asm__(instruction ".f16x2 %0, " operands ";"                                             \
                : "=r"(bits) : "r"(bits_of(a)), "r"(bits_of(b)), "r"(bits_of(c)));                 \
        return pair_of(bits);                                                                      \
    }
#else
#define __FERMISIM_HALF_INSTRUCTION(name, instruction, operands, exact)                            \
    inline __half name(__half x, __half y = {}, __half z = {}) {                                   \
        const double a = float(x), b = float(y), c = float(z);                                     \
        return (void)b, (void)c, exact;                                                            \
    }                                                                                              \
    inline __half2 name(__half2 a, __half2 b = {}, __half2 c = {}) {                               \
        return {name(a.x, b.x, c.x), name(a.y, b.y, c.y)};                                         \
    }
#endif
#define __FERMISIM_HALF_ROUNDED(name, operands, exact)                                             \
    __FERMISIM_HALF_INSTRUCTION(half_##name, #name ".rn", operands, exact)                         \
    __FERMISIM_HALF_INSTRUCTION(half_##name##_sat, #name ".rn.sat", operands,                      \
                                exact > 0 ? fmin(exact, 1.0) : 0.0)
__FERMISIM_HALF_ROUNDED(add, "%1, %2", a + b)
__FERMISIM_HALF_ROUNDED(sub, "%1, %2", a - b)
__FERMISIM_HALF_ROUNDED(mul, "%1, %2", a * b)
__FERMISIM_HALF_ROUNDED(fma, "%1, %2, %3", a * b + c)
__FERMISIM_HALF_INSTRUCTION(half_min, "min", "%1, %2", a == b && __builtin_signbit(a) ? a : a == b ? b : fmin(a, b))
__FERMISIM_HALF_INSTRUCTION(half_max, "max", "%1, %2", a == b && __builtin_signbit(a) ? b : a == b ? a : fmax(a, b))
__FERMISIM_HALF_INSTRUCTION(half_abs, "abs", "%1", fabs(a))
__FERMISIM_HALF_INSTRUCTION(half_neg, "neg", "%1", -a)
} // namespace __halves

/* Each function has a form for a pair, whose name has a 2. */
#define __FERMISIM_HALF_BINARY(name, suffix, operation)                                            \
    __FERMISIM_HALF(__half __h##name##suffix(__half __a, __half __b),                              \
                    { return __halves::half_##operation(__a, __b); })                              \
    __FERMISIM_HALF(__half2 __h##name##2##suffix(__half2 __a, __half2 __b),                        \
                    { return __halves::half_##operation(__a, __b); })
#define __FERMISIM_HALF_BASIC(name)                                                                \
    __FERMISIM_HALF_BINARY(name, , name) __FERMISIM_HALF_BINARY(name, _rn, name)                   \
    __FERMISIM_HALF_BINARY(name, _sat, name##_sat)
__FERMISIM_HALF_BASIC(add)
__FERMISIM_HALF_BASIC(sub)
__FERMISIM_HALF_BASIC(mul)
__FERMISIM_HALF_BINARY(min, , min)
__FERMISIM_HALF_BINARY(max, , max)

#define __FERMISIM_HALF_OTHERS(T, two)                                                             \
    __FERMISIM_HALF(T __hfma##two(T __a, T __b, T __c),                                            \
                    { return __halves::half_fma(__a, __b, __c); })                                 \
    __FERMISIM_HALF(T __hfma##two##_sat(T __a, T __b, T __c),                                      \
                    { return __halves::half_fma_sat(__a, __b, __c); })                             \
    __FERMISIM_HALF(T __habs##two(T __a), { return __halves::half_abs(__a); })                     \
    __FERMISIM_HALF(T __hneg##two(T __a), { return __halves::half_neg(__a); })
__FERMISIM_HALF_OTHERS(__half, )
__FERMISIM_HALF_OTHERS(__half2, 2)

/* The rest is computed in single precision. */
__FERMISIM_HALF(__half __hdiv(__half __a, __half __b), { return float(__a) / float(__b); })
__FERMISIM_HALF(__half2 __h2div(__half2 __a, __half2 __b),
                { return {__hdiv(__a.x, __b.x), __hdiv(__a.y, __b.y)}; })

#define __FERMISIM_HALF_FUNCTION(name, single)                                                     \
    __FERMISIM_HALF(__half h##name(__half __a), { return single(float(__a)); })                    \
    __FERMISIM_HALF(__half2 h2##name(__half2 __a), { return {h##name(__a.x), h##name(__a.y)}; })
__FERMISIM_HALF_FUNCTION(sin, sinf)
__FERMISIM_HALF_FUNCTION(cos, cosf)
__FERMISIM_HALF_FUNCTION(tanh, tanhf)
__FERMISIM_HALF_FUNCTION(exp, expf)
__FERMISIM_HALF_FUNCTION(exp2, exp2f)
__FERMISIM_HALF_FUNCTION(exp10, exp10f)
__FERMISIM_HALF_FUNCTION(log, logf)
__FERMISIM_HALF_FUNCTION(log2, log2f)
__FERMISIM_HALF_FUNCTION(log10, log10f)
__FERMISIM_HALF_FUNCTION(sqrt, sqrtf)
__FERMISIM_HALF_FUNCTION(ceil, ceilf)
__FERMISIM_HALF_FUNCTION(floor, floorf)
__FERMISIM_HALF_FUNCTION(rint, rintf)
__FERMISIM_HALF_FUNCTION(trunc, truncf)
__FERMISIM_HALF_FUNCTION(rcp, 1 /)
__FERMISIM_HALF_FUNCTION(rsqrt, 1 / sqrtf)

/* A comparison whose name ends in u holds too if either side is a NaN. */
#define __FERMISIM_HALF_TEST(name, holds)                                                          \
    __FERMISIM_HALF(bool __h##name(__half __x, __half __y),                                        \
                    { const float __a = __x, __b = __y; return holds; })                           \
    __FERMISIM_HALF(__half2 __h##name##2(__half2 __a, __half2 __b),                                \
                    { return {__h##name(__a.x, __b.x), __h##name(__a.y, __b.y)}; })                \
    __FERMISIM_HALF(bool __hb##name##2(__half2 __a, __half2 __b),                                  \
                    { return __h##name(__a.x, __b.x) && __h##name(__a.y, __b.y); })
#define __FERMISIM_HALF_TESTS(name, holds)                                                         \
    __FERMISIM_HALF_TEST(name, holds)                                                              \
    __FERMISIM_HALF_TEST(name##u, holds || __a != __a || __b != __b)
__FERMISIM_HALF_TESTS(eq, __a == __b)
__FERMISIM_HALF_TESTS(ne, __a < __b || __a > __b)
__FERMISIM_HALF_TESTS(lt, __a < __b)
__FERMISIM_HALF_TESTS(le, __a <= __b)
__FERMISIM_HALF_TESTS(gt, __a > __b)
__FERMISIM_HALF_TESTS(ge, __a >= __b)
__FERMISIM_HALF(bool __hisnan(__half __a), { return (__a.__x & 0x7fff) > 0x7c00; })
__FERMISIM_HALF(__half2 __hisnan2(__half2 __a), { return {__hisnan(__a.x), __hisnan(__a.y)}; })
__FERMISIM_HALF(int __hisinf(__half __a), { return (__a.__x == 0x7c00) - (__a.__x == 0xfc00); })

#define __FERMISIM_HALF_OPERATOR(T, symbol, function)                                              \
    __FERMISIM_HALF(T operator symbol(const T &__a, const T &__b), { return function(__a, __b); }) \
    __FERMISIM_HALF(T &operator symbol##=(T &__a, const T &__b), { return __a = function(__a, __b); })
#define __FERMISIM_HALF_RELATION(T, symbol, function)                                              \
    __FERMISIM_HALF(bool operator symbol(const T &__a, const T &__b), { return function(__a, __b); })
#define __FERMISIM_HALF_OPERATORS(T, two, both, one)                                               \
    __FERMISIM_HALF_OPERATOR(T, +, __hadd##two)                                                    \
    __FERMISIM_HALF_OPERATOR(T, -, __hsub##two)                                                    \
    __FERMISIM_HALF_OPERATOR(T, *, __hmul##two)                                                    \
    __FERMISIM_HALF_OPERATOR(T, /, __h##two##div)                                                  \
    __FERMISIM_HALF_RELATION(T, ==, __h##both##eq##two)                                            \
    __FERMISIM_HALF_RELATION(T, !=, __h##both##neu##two)                                           \
    __FERMISIM_HALF_RELATION(T, <, __h##both##lt##two)                                             \
    __FERMISIM_HALF_RELATION(T, <=, __h##both##le##two)                                            \
    __FERMISIM_HALF_RELATION(T, >, __h##both##gt##two)                                             \
    __FERMISIM_HALF_RELATION(T, >=, __h##both##ge##two)                                            \
    __FERMISIM_HALF(T operator+(const T &__a), { return __a; })                                    \
    __FERMISIM_HALF(T operator-(const T &__a), { return __hneg##two(__a); })                       \
    __FERMISIM_HALF(T &operator++(T &__a), { return __a += one; })                                 \
    __FERMISIM_HALF(T &operator--(T &__a), { return __a -= one; })                                 \
    __FERMISIM_HALF(T operator++(T &__a, int), { const T __old = __a; return ++__a, __old; })      \
    __FERMISIM_HALF(T operator--(T &__a, int), { const T __old = __a; return --__a, __old; })
#ifndef __CUDA_NO_HALF_OPERATORS__
__FERMISIM_HALF_OPERATORS(__half, , , __half(1))
#endif
#ifndef __CUDA_NO_HALF2_OPERATORS__
__FERMISIM_HALF_OPERATORS(__half2, 2, b, __half2(1, 1))
#endif

#endif
