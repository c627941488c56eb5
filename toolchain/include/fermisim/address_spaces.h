/* Which memory a generic pointer points into, and its address within that memory. */
#ifndef __FERMISIM_ADDRESS_SPACES_H__
#define __FERMISIM_ADDRESS_SPACES_H__
#pragma clang system_header

#include "declare.h"

#define __FERMISIM_ADDRESS_SPACE(test, name, space)                                                \
    __FERMISIM_DEFAULT __device__ unsigned int test(const void *__pointer) {                       \
        unsigned int __is_inside;                                                                  \
        __asm__("{ .reg .pred %%inside; isspacep." space " %%inside, %1; "                         \
                "selp.u32 %0, 1, 0, %%inside; }"                                                   \
                : "=r"(__is_inside)                                                                \
                : "l"(__pointer));                                                                 \
        return __is_inside;                                                                        \
    }                                                                                              \
    __FERMISIM_DEFAULT __device__ __SIZE_TYPE__ __cvta_generic_to_##name(const void *__pointer) {  \
        __SIZE_TYPE__ __address;                                                                   \
        __asm__("cvta.to." space ".u64 %0, %1;" : "=l"(__address) : "l"(__pointer));               \
        return __address;                                                                          \
    }                                                                                              \
    __FERMISIM_DEFAULT __device__ void *__cvta_##name##_to_generic(__SIZE_TYPE__ __address) {      \
        void *__pointer;                                                                           \
        __asm__("cvta." space ".u64 %0, %1;" : "=l"(__pointer) : "l"(__address));                  \
        return __pointer;                                                                          \
    }
__FERMISIM_ADDRESS_SPACE(__isGlobal, global, "global")
__FERMISIM_ADDRESS_SPACE(__isShared, shared, "shared")
__FERMISIM_ADDRESS_SPACE(__isConstant, constant, "const")
__FERMISIM_ADDRESS_SPACE(__isLocal, local, "local")
#undef __FERMISIM_ADDRESS_SPACE

#endif
