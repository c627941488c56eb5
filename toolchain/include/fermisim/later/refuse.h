/* How the functions of chips after Fermi are refused on a board that lacks them. */
#ifndef __FERMISIM_LATER_REFUSE_H__
#define __FERMISIM_LATER_REFUSE_H__
#pragma clang system_header

#include "../declare.h"

#define __FERMISIM_TRY_WHAT_IF                                                                     \
    "try the what-if board: --device gtx480-plus, or FERMISIM_DEVICE=gtx480-plus"

/* The host pass has them all, since it cannot know what the device pass will define. */
#ifdef __CUDA_ARCH__
#define __FERMISIM_HAS(architecture) (__CUDA_ARCH__ >= architecture)
#define __FERMISIM_REFUSED(why) __device__ __attribute__((unavailable(why)))
#else
#define __FERMISIM_HAS(architecture) 1
#define __FERMISIM_REFUSED(why) __device__
#endif
#define __FERMISIM_NEEDS(capability)                                                               \
    __FERMISIM_REFUSED("it needs compute capability " #capability "; " __FERMISIM_TRY_WHAT_IF)

namespace __fermisim {
/* Takes any argument, but by the worst conversion, so a program's own overload always wins. */
struct Any {
    template <class _Type> __host__ __device__ Any(const _Type &);
    template <class _Type> __host__ __device__ Any(const volatile _Type &);
};
} // namespace __fermisim

#define __FERMISIM_ANY_ARGUMENTS                                                                   \
    __fermisim::Any = 0, __fermisim::Any = 0, __fermisim::Any = 0, __fermisim::Any = 0
#define __FERMISIM_REFUSE(capability, name)                                                        \
    __FERMISIM_NEEDS(capability) int name(__FERMISIM_ANY_ARGUMENTS);
#define __FERMISIM_REFUSE_EVERYWHERE(capability, name)                                             \
    __FERMISIM_REFUSED("it needs compute capability " #capability ", which no board here has")     \
    int name(__FERMISIM_ANY_ARGUMENTS);

#endif
