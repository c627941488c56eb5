/* Barriers, fences and votes. __syncthreads itself is built into clang. */
#ifndef __FERMISIM_SYNCHRONISE_H__
#define __FERMISIM_SYNCHRONISE_H__
#pragma clang system_header

#include "declare.h"

__FERMISIM_DEVICE int __syncthreads_count(int __predicate) { return __nvvm_bar0_popc(__predicate); }
__FERMISIM_DEVICE int __syncthreads_and(int __predicate) { return __nvvm_bar0_and(__predicate); }
__FERMISIM_DEVICE int __syncthreads_or(int __predicate) { return __nvvm_bar0_or(__predicate); }

__FERMISIM_DEVICE void __threadfence_block() { __nvvm_membar_cta(); }
__FERMISIM_DEVICE void __threadfence() { __nvvm_membar_gl(); }
__FERMISIM_DEVICE void __threadfence_system() { __nvvm_membar_sys(); }

/* Votes are written in PTX because clang's builtins for them crash its back end at sm_20. */
#define __FERMISIM_VOTE(name, mode)                                                                \
    __FERMISIM_DEVICE int name(int __predicate) {                                                  \
        int __result;                                                                              \
        __asm__ volatile("{ .reg .pred %%vote; setp.ne.s32 %%vote, %1, 0; "                        \
                         "vote." mode ".pred %%vote, %%vote; selp.s32 %0, 1, 0, %%vote; }"         \
                         : "=r"(__result)                                                          \
                         : "r"(__predicate));                                                      \
        return __result;                                                                           \
    }
__FERMISIM_VOTE(__all, "all")
__FERMISIM_VOTE(__any, "any")
#undef __FERMISIM_VOTE

__FERMISIM_DEVICE unsigned int __ballot(int __predicate) {
    unsigned int __lanes;
    __asm__ volatile("{ .reg .pred %%vote; setp.ne.s32 %%vote, %1, 0; vote.ballot.b32 %0, %%vote; }"
                     : "=r"(__lanes)
                     : "r"(__predicate));
    return __lanes;
}

__FERMISIM_DEVICE unsigned int __activemask() { return __ballot(1); }

/* These chips run a warp in lockstep, so only the compiler must be held back. Code for cc 7.0 may
   count on more than that, so there the simulator checks that the lanes are together. */
__FERMISIM_DEVICE void __fermisim_converge(unsigned int __mask) {
#if __CUDA_ARCH__ >= 700
    __asm__ volatile("bar.warp.sync %0;" : : "r"(__mask));
#endif
}
__FERMISIM_DEVICE void __syncwarp(unsigned int __mask = ~0u) {
    __asm__ volatile("" : : : "memory");
    __fermisim_converge(__mask);
}

/* Whether a mask names this thread's lane. A full mask costs nothing. */
__FERMISIM_DEVICE bool __fermisim_in_mask(unsigned int __mask) {
    return __mask == ~0u || (__mask >> __nvvm_read_ptx_sreg_laneid() & 1);
}

__FERMISIM_DEVICE unsigned int __ballot_sync(unsigned int __mask, int __predicate) {
    __fermisim_converge(__mask);
    return __ballot(__predicate) & __mask;
}

/* Groups with different masks may vote at once, and only a ballot tells them apart. Without one,
   each lane is polled in turn. */
__FERMISIM_DEVICE int __any_sync(unsigned int __mask, int __predicate) {
    if (__builtin_constant_p(__mask)) {
        __fermisim_converge(__mask);
        return __any(__predicate && __fermisim_in_mask(__mask));
    }
#if __CUDA_ARCH__ >= 200
    return __ballot_sync(__mask, __predicate) != 0;
#else
    int __result = 0;
#pragma nounroll
    for (unsigned int __lane = 0; __lane < 32; __lane++) {
        const int __vote = __any(__predicate && __nvvm_read_ptx_sreg_laneid() == __lane);
        __result |= __vote & (__mask >> __lane);
    }
    return __result;
#endif
}

__FERMISIM_DEVICE int __all_sync(unsigned int __mask, int __predicate) {
    return !__any_sync(__mask, !__predicate);
}

__FERMISIM_DEVICE int __uni_sync(unsigned int __mask, int __predicate) {
    return __all_sync(__mask, __predicate) | __all_sync(__mask, !__predicate);
}

__FERMISIM_DEVICE void __trap() { __asm__ volatile("trap;"); }
__FERMISIM_DEVICE void __brkpt(int = 0) { __asm__ volatile("brkpt;"); }
#define __prof_trigger(counter) __asm__ volatile("pmevent %0;" : : "n"(counter))

#endif
