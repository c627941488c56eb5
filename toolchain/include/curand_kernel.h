/* cuRAND in kernels: the default generator and its distributions. It needs no library. */
#ifndef CURAND_KERNEL_H_
#define CURAND_KERNEL_H_
#pragma GCC system_header

#include <math.h>

#include "curand.h"
#include "fermisim/xorwow.h"

typedef struct curandStateXORWOW curandStateXORWOW_t, curandState_t, curandState;

__FERMISIM_RANDOM void skipahead(unsigned long long __steps, curandState *__state) {
    __fermisim::xorwow::skip_steps(*__state, __steps);
}

__FERMISIM_RANDOM void skipahead_sequence(unsigned long long __count, curandState *__state) {
    __fermisim::xorwow::skip_sequences(*__state, __count);
}

__FERMISIM_RANDOM void curand_init(unsigned long long __seed, unsigned long long __sequence,
                                   unsigned long long __offset, curandState *__state) {
    curandState __own = __fermisim::xorwow::seeded(__seed);
    skipahead_sequence(__sequence, &__own);
    skipahead(__offset, &__own);
    *__state = __own;
}

__FERMISIM_RANDOM unsigned int curand(curandState *__state) {
    __fermisim::xorwow::shift(__state->v);
    __state->d += __fermisim::xorwow::CounterStep;
    return __state->d + __state->v[4];
}

/* Uniform numbers are the middles of equal parts of (0, 1]. They are never 0, but may round to 1. */
__FERMISIM_RANDOM float curand_uniform(curandState *__state) {
    const float __part = 1 / 4294967296.0f;
    return curand(__state) * __part + __part / 2;
}

__FERMISIM_RANDOM double curand_uniform_double(curandState *__state) {
    const double __part = 1 / 9007199254740992.0;
    unsigned long long __low = curand(__state), __high = curand(__state);
    return (__low ^ __high << 21) * __part + __part / 2;
}

/* Box and Muller's method: a point in the plane, from a radius and then an angle. */
__FERMISIM_RANDOM float2 curand_normal2(curandState *__state) {
    const float __part = 6.2831855f / 4294967296.0f;
    float __radius = sqrtf(-2 * logf(curand_uniform(__state)));
    float __angle = curand(__state) * __part + __part / 2;
#ifdef __CUDA_ARCH__
    return make_float2(__radius * __sinf(__angle), __radius * __cosf(__angle));
#else
    return make_float2(__radius * sinf(__angle), __radius * cosf(__angle));
#endif
}

__FERMISIM_RANDOM double2 curand_normal2_double(curandState *__state) {
    double __radius = sqrt(-2 * log(curand_uniform_double(__state)));
    double __half_turns = 2 * curand_uniform_double(__state), __sine, __cosine;
#ifdef __CUDA_ARCH__
    sincospi(__half_turns, &__sine, &__cosine);
#else
    __sine = sin(__half_turns * M_PI), __cosine = cos(__half_turns * M_PI);
#endif
    return make_double2(__radius * __sine, __radius * __cosine);
}

__FERMISIM_RANDOM float2 curand_log_normal2(curandState *__state, float __mean, float __deviation) {
    float2 __z = curand_normal2(__state);
    return make_float2(expf(__mean + __deviation * __z.x), expf(__mean + __deviation * __z.y));
}

__FERMISIM_RANDOM double2 curand_log_normal2_double(curandState *__state, double __mean,
                                                    double __deviation) {
    double2 __z = curand_normal2_double(__state);
    return make_double2(exp(__mean + __deviation * __z.x), exp(__mean + __deviation * __z.y));
}

/* Returns the first of a new pair, unless the state holds the second of one of this kind. */
#define __FERMISIM_ONE_OF_PAIR(Pair, suffix, kind, make_pair)                                      \
    if (__state->boxmuller_flag##suffix == kind) {                                                 \
        __state->boxmuller_flag##suffix = 0;                                                       \
        return __state->boxmuller_extra##suffix;                                                   \
    }                                                                                              \
    Pair __pair = make_pair;                                                                       \
    __state->boxmuller_flag##suffix = kind;                                                        \
    __state->boxmuller_extra##suffix = __pair.y;                                                   \
    return __pair.x

__FERMISIM_RANDOM float curand_normal(curandState *__state) {
    __FERMISIM_ONE_OF_PAIR(float2, , 1, curand_normal2(__state));
}

__FERMISIM_RANDOM double curand_normal_double(curandState *__state) {
    __FERMISIM_ONE_OF_PAIR(double2, _double, 1, curand_normal2_double(__state));
}

__FERMISIM_RANDOM float curand_log_normal(curandState *__state, float __mean, float __deviation) {
    __FERMISIM_ONE_OF_PAIR(float2, , 2, curand_log_normal2(__state, __mean, __deviation));
}

__FERMISIM_RANDOM double curand_log_normal_double(curandState *__state, double __mean,
                                                  double __deviation) {
    __FERMISIM_ONE_OF_PAIR(double2, _double, 2, curand_log_normal2_double(__state, __mean, __deviation));
}

#undef __FERMISIM_ONE_OF_PAIR

/* The other generators and distributions. Naming one is an error. */
#define __FERMISIM_ABSENT                                                                          \
    __attribute__((unavailable("cuRAND has only the default generator, `curandState`, with "       \
                               "uniform, normal and log-normal numbers")))
#define __FERMISIM_ABSENT_STATE(name) typedef int name __FERMISIM_ABSENT, name##_t __FERMISIM_ABSENT;
__FERMISIM_ABSENT_STATE(curandStateMRG32k3a)
__FERMISIM_ABSENT_STATE(curandStateMtgp32)
__FERMISIM_ABSENT_STATE(curandStatePhilox4_32_10)
__FERMISIM_ABSENT_STATE(curandStateSobol32)
__FERMISIM_ABSENT_STATE(curandStateSobol64)
__FERMISIM_ABSENT_STATE(curandStateScrambledSobol32)
__FERMISIM_ABSENT_STATE(curandStateScrambledSobol64)
__FERMISIM_RANDOM uint4 curand4(void *) __FERMISIM_ABSENT;
__FERMISIM_RANDOM float4 curand_uniform4(void *) __FERMISIM_ABSENT;
__FERMISIM_RANDOM double2 curand_uniform2_double(void *) __FERMISIM_ABSENT;
__FERMISIM_RANDOM double4 curand_uniform4_double(void *) __FERMISIM_ABSENT;
__FERMISIM_RANDOM float4 curand_normal4(void *) __FERMISIM_ABSENT;
__FERMISIM_RANDOM double4 curand_normal4_double(void *) __FERMISIM_ABSENT;
__FERMISIM_RANDOM float4 curand_log_normal4(void *, double, double) __FERMISIM_ABSENT;
__FERMISIM_RANDOM double4 curand_log_normal4_double(void *, double, double) __FERMISIM_ABSENT;
__FERMISIM_RANDOM unsigned curand_poisson(void *, double) __FERMISIM_ABSENT;
__FERMISIM_RANDOM uint4 curand_poisson4(void *, double) __FERMISIM_ABSENT;
__FERMISIM_RANDOM unsigned curand_discrete(void *, curandDiscreteDistribution_t) __FERMISIM_ABSENT;
__FERMISIM_RANDOM uint4 curand_discrete4(void *, curandDiscreteDistribution_t) __FERMISIM_ABSENT;
__FERMISIM_RANDOM void skipahead_subsequence(unsigned long long, void *) __FERMISIM_ABSENT;
#undef __FERMISIM_ABSENT_STATE
#undef __FERMISIM_ABSENT

#endif
