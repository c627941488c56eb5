/* All of CUDA C. Every .cu file starts with this. */
#ifndef __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_H__

#include "host_defines.h"

#ifdef __CUDACC__
#include "fermisim/device.h"
#endif

#include "builtin_types.h"
#include "cuda_device_runtime_api.h"
#include "cuda_runtime_api.h"
#include "driver_functions.h"
#include "vector_functions.h"

#ifdef __cplusplus
#include "fermisim/typed_calls.h"
#if __cplusplus >= 201103L
/* NVIDIA's header brings this in, and programs count on it. */
extern "C++" {
#include <initializer_list>
}
#endif
#endif

#endif
