/* CUDA's qualifiers. Outside CUDA source, those that place code or data mean nothing. */
#ifndef __HOST_DEFINES_H__
#define __HOST_DEFINES_H__

#ifdef __CUDA__
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
/* clang has no managed variables. To the device pass, this alignment marks one. On the host each
   has whole pages, which the runtime replaces with those of the device's variable. */
#ifndef __CUDA_ARCH__
#define __managed__ __attribute__((device, aligned(65536), section(".bss.fermisim_managed")))
__asm__(".pushsection .bss.fermisim_managed, \"aw\", %nobits; .subsection 1; .balign 4096; .popsection");
#elif __CUDA_ARCH__ >= 300
#define __managed__ __attribute__((device, aligned(65536)))
#else
#define __managed__ _Pragma("GCC error \"__managed__ needs compute capability 3.0; try the what-if board: --device gtx480-plus, or FERMISIM_DEVICE=gtx480-plus\"")
#endif
#define __grid_constant__ _Pragma("GCC error \"__grid_constant__ needs compute capability 7.0\"")
#define __cluster_dims__(...) _Pragma("GCC error \"__cluster_dims__ needs compute capability 9.0\"")
/* A keyword from clang 15. Before, the hint is dropped: libstdc++ has the word in attributes. */
#if __is_identifier(__noinline__)
#define __noinline__
#endif
#else
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __launch_bounds__(...)
#endif

#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __no_return__ __attribute__((noreturn))
#define __device_builtin__
#define __cudart_builtin__
#define CUDARTAPI

#endif
