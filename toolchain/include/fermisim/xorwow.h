/* XORWOW, cuRAND's default generator: Marsaglia's xorshift of five words, plus a counter.
   Its constants and the layout of its state are NVIDIA's, so a seed gives the same numbers. */
#ifndef __FERMISIM_XORWOW_H__
#define __FERMISIM_XORWOW_H__

#include "../host_defines.h"

struct curandStateXORWOW {
    unsigned int d, v[5];
    /* Normal numbers come in pairs. These hold the second, and say what kind it is. */
    int boxmuller_flag, boxmuller_flag_double;
    float boxmuller_extra;
    double boxmuller_extra_double;
};

#define __FERMISIM_RANDOM __host__ __device__ __forceinline__

namespace __fermisim {
namespace xorwow {

enum { Words = 5, CounterStep = 362437 };

/* The rows of the table of jumps. The first are 2^i steps, and a sequence is 2^67. The rest are each
   value of the lowest digits of a sequence's number, so that a thread's index takes few jumps. */
enum { SequenceBits = 67, Powers = SequenceBits + 64 };
enum { Digits = 3, DigitBits = 7, LargestDigit = (1 << DigitBits) - 1 };

__FERMISIM_RANDOM void shift(unsigned (&v)[Words]) {
    unsigned mixed = v[0] ^ v[0] >> 2, newest = v[Words - 1];
    for (int i = 0; i < Words - 1; i++) v[i] = v[i + 1];
    v[Words - 1] = newest ^ newest << 4 ^ mixed ^ mixed << 1;
}

#ifdef __CUDA_ARCH__
/* In global memory, as constant memory is the program's. */
__device__ __forceinline__ const unsigned *polynomial(int row) {
    static __device__ const unsigned table[][Words] = {
#include "xorwow_jumps.inc"
    };
    return table[row];
}
#else
inline const unsigned *polynomial(int row) {
    static const unsigned table[][Words] = {
#include "xorwow_jumps.inc"
    };
    return table[row];
}
#endif

/* Shifting is linear, so any later state is a sum of some of the next 160. The polynomial says
   which: see toolchain/tabulate_jumps.py. */
__FERMISIM_RANDOM void jump(unsigned (&v)[Words], int row) {
    unsigned sum[Words] = {0};
#pragma unroll 1
    for (int word = 0; word < Words; word++) {
        unsigned coefficients = polynomial(row)[word];
#pragma unroll
        for (int bit = 0; bit < 32; bit++) {
            if (coefficients >> bit & 1) {
                for (int i = 0; i < Words; i++) sum[i] ^= v[i];
            }
            shift(v);
        }
    }
    for (int i = 0; i < Words; i++) v[i] = sum[i];
}

__FERMISIM_RANDOM void skip_steps(curandStateXORWOW &state, unsigned long long steps) {
    state.d += CounterStep * (unsigned)steps;
    /* So few cost less than a jump. */
    for (unsigned few = steps % 256; few > 0; few--) shift(state.v);
    steps /= 256;
#pragma unroll 1
    for (int row = 8; steps > 0; row++, steps /= 2) {
        if (steps % 2) jump(state.v, row);
    }
}

/* The counter has a period of 2^32, so it comes back to where it is. */
__FERMISIM_RANDOM void skip_sequences(curandStateXORWOW &state, unsigned long long count) {
#pragma unroll 1
    for (int bit = 0; count > 0;) {
        bool by_digit = bit < Digits * DigitBits;
        int width = by_digit ? DigitBits : 1, digit = (int)count & ((1 << width) - 1);
        int row = by_digit ? Powers + bit / DigitBits * LargestDigit + digit - 1 : SequenceBits + bit;
        if (digit != 0) jump(state.v, row);
        bit += width, count >>= width;
    }
}

__FERMISIM_RANDOM curandStateXORWOW seeded(unsigned long long seed) {
    unsigned low = ((unsigned)seed ^ 0xaad26b49u) * 1099087573u;
    unsigned high = ((unsigned)(seed >> 32) ^ 0xf7dcefddu) * 2591861531u;
    curandStateXORWOW state = {
        6615241 + low + high,
        {123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low},
        0, 0, 0, 0};
    return state;
}

} // namespace xorwow
} // namespace __fermisim

#endif
