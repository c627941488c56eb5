/* The runtime API's C functions. */
#ifndef __CUDA_RUNTIME_API_H__
#define __CUDA_RUNTIME_API_H__

#define CUDART_VERSION 4020

#include "driver_types.h"
#include "fermisim/per_thread.h"

#ifndef CUDARTAPI
#define CUDARTAPI
#endif
#define CUDART_CB

#ifdef __cplusplus
#define FERMISIM_OR(value) = value
extern "C" {
#else
#define FERMISIM_OR(value)
#endif
#define FERMISIM_STREAM cudaStream_t stream FERMISIM_OR(0)

/* Errors and versions */
cudaError_t cudaGetLastError(void);
cudaError_t cudaPeekAtLastError(void);
const char *cudaGetErrorString(cudaError_t error);
const char *cudaGetErrorName(cudaError_t error);
cudaError_t cudaDriverGetVersion(int *version);
cudaError_t cudaRuntimeGetVersion(int *version);

/* The device */
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device);
cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device);
cudaError_t cudaChooseDevice(int *device, const struct cudaDeviceProp *wanted);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaGetDevice(int *device);
cudaError_t cudaSetValidDevices(int *devices, int count);
cudaError_t cudaSetDeviceFlags(unsigned flags);
cudaError_t cudaGetDeviceFlags(unsigned *flags);
cudaError_t cudaDeviceGetPCIBusId(char *text, int length, int device);
cudaError_t cudaDeviceGetByPCIBusId(int *device, const char *text);
cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer);
cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags);
cudaError_t cudaDeviceDisablePeerAccess(int peer);
cudaError_t cudaDeviceSynchronize(void);
cudaError_t cudaDeviceReset(void);
cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value);
cudaError_t cudaDeviceGetLimit(size_t *value, enum cudaLimit limit);
cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache preference);
cudaError_t cudaDeviceGetCacheConfig(enum cudaFuncCache *preference);
cudaError_t cudaDeviceSetSharedMemConfig(enum cudaSharedMemConfig banks);
cudaError_t cudaDeviceGetSharedMemConfig(enum cudaSharedMemConfig *banks);
cudaError_t cudaThreadSynchronize(void);
cudaError_t cudaThreadExit(void);
cudaError_t cudaThreadSetLimit(enum cudaLimit limit, size_t value);
cudaError_t cudaThreadGetLimit(size_t *value, enum cudaLimit limit);
cudaError_t cudaThreadSetCacheConfig(enum cudaFuncCache preference);
cudaError_t cudaThreadGetCacheConfig(enum cudaFuncCache *preference);

/* Streams and events */
cudaError_t cudaStreamCreate(cudaStream_t *stream);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags);
cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamQuery(cudaStream_t stream);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event,
                                unsigned flags FERMISIM_OR(0));
cudaError_t cudaEventCreate(cudaEvent_t *event);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, FERMISIM_STREAM);
cudaError_t cudaEventQuery(cudaEvent_t event);
cudaError_t cudaEventSynchronize(cudaEvent_t event);
cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end);

/* Kernels */
cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                             size_t shared FERMISIM_OR(0), FERMISIM_STREAM);
cudaError_t cudaConfigureCall(dim3 grid, dim3 block, size_t shared FERMISIM_OR(0), FERMISIM_STREAM);
cudaError_t cudaSetupArgument(const void *argument, size_t bytes, size_t offset);
cudaError_t cudaLaunch(const void *kernel);
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared FERMISIM_OR(0),
                                     FERMISIM_STREAM);
cudaError_t cudaSetDoubleForDevice(double *value);
cudaError_t cudaSetDoubleForHost(double *value);
cudaError_t cudaFuncSetCacheConfig(const void *kernel, enum cudaFuncCache preference);
cudaError_t cudaFuncSetSharedMemConfig(const void *kernel, enum cudaSharedMemConfig banks);
cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *kernel);
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel,
                                                          int threads, size_t shared);
#define cudaOccupancyDefault 0
#define cudaOccupancyDisableCachingOverride 1
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *kernel,
                                                                   int threads, size_t shared,
                                                                   unsigned flags);
cudaError_t cudaOccupancyMaxPotentialBlockSize(int *grid, int *threads, const void *kernel,
                                               size_t shared FERMISIM_OR(0),
                                               int most_threads FERMISIM_OR(0));

/* Allocation */
cudaError_t cudaMalloc(void **pointer, size_t bytes);
cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height);
cudaError_t cudaMalloc3D(struct cudaPitchedPtr *pointer, struct cudaExtent extent);
cudaError_t cudaFree(void *pointer);
cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes);
cudaError_t cudaMallocHost(void **pointer, size_t bytes);
cudaError_t cudaHostAlloc(void **pointer, size_t bytes, unsigned flags);
cudaError_t cudaFreeHost(void *pointer);
cudaError_t cudaHostRegister(void *pointer, size_t bytes, unsigned flags);
cudaError_t cudaHostUnregister(void *pointer);
cudaError_t cudaHostGetDevicePointer(void **on_device, void *on_host, unsigned flags);
cudaError_t cudaHostGetFlags(unsigned *flags, void *pointer);
cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *pointer);
cudaError_t cudaGetSymbolAddress(void **pointer, const void *symbol);
cudaError_t cudaGetSymbolSize(size_t *bytes, const void *symbol);

/* Arrays */
struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                   enum cudaChannelFormatKind kind);
cudaError_t cudaMallocArray(cudaArray_t *array, const struct cudaChannelFormatDesc *format,
                            size_t width, size_t height FERMISIM_OR(0),
                            unsigned flags FERMISIM_OR(0));
cudaError_t cudaMalloc3DArray(cudaArray_t *array, const struct cudaChannelFormatDesc *format,
                              struct cudaExtent extent, unsigned flags FERMISIM_OR(0));
cudaError_t cudaFreeArray(cudaArray_t array);
cudaError_t cudaGetChannelDesc(struct cudaChannelFormatDesc *format, cudaArray_const_t array);
cudaError_t cudaArrayGetInfo(struct cudaChannelFormatDesc *format, struct cudaExtent *extent,
                             unsigned *flags, cudaArray_t array);

/* Copies and fills. Each has a twin that ends in Async and takes a stream. */
#define FERMISIM_WITH_ASYNC(name, ...) \
  cudaError_t name(__VA_ARGS__);       \
  cudaError_t name##Async(__VA_ARGS__, FERMISIM_STREAM)
FERMISIM_WITH_ASYNC(cudaMemcpy, void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind);
FERMISIM_WITH_ASYNC(cudaMemcpy2D, void *to, size_t to_pitch, const void *from, size_t from_pitch,
                    size_t width, size_t height, enum cudaMemcpyKind kind);
FERMISIM_WITH_ASYNC(cudaMemcpy3D, const struct cudaMemcpy3DParms *copy);
FERMISIM_WITH_ASYNC(cudaMemcpyPeer, void *to, int to_device, const void *from, int from_device,
                    size_t bytes);
FERMISIM_WITH_ASYNC(cudaMemcpyToSymbol, const void *symbol, const void *from, size_t bytes,
                    size_t offset FERMISIM_OR(0),
                    enum cudaMemcpyKind kind FERMISIM_OR(cudaMemcpyHostToDevice));
FERMISIM_WITH_ASYNC(cudaMemcpyFromSymbol, void *to, const void *symbol, size_t bytes,
                    size_t offset FERMISIM_OR(0),
                    enum cudaMemcpyKind kind FERMISIM_OR(cudaMemcpyDeviceToHost));
FERMISIM_WITH_ASYNC(cudaMemcpyToArray, cudaArray_t to, size_t x, size_t y, const void *from,
                    size_t bytes, enum cudaMemcpyKind kind);
FERMISIM_WITH_ASYNC(cudaMemcpyFromArray, void *to, cudaArray_const_t from, size_t x, size_t y,
                    size_t bytes, enum cudaMemcpyKind kind);
FERMISIM_WITH_ASYNC(cudaMemcpy2DToArray, cudaArray_t to, size_t x, size_t y, const void *from,
                    size_t from_pitch, size_t width, size_t height, enum cudaMemcpyKind kind);
FERMISIM_WITH_ASYNC(cudaMemcpy2DFromArray, void *to, size_t to_pitch, cudaArray_const_t from,
                    size_t x, size_t y, size_t width, size_t height, enum cudaMemcpyKind kind);
FERMISIM_WITH_ASYNC(cudaMemset, void *to, int value, size_t bytes);
FERMISIM_WITH_ASYNC(cudaMemset2D, void *to, size_t pitch, int value, size_t width, size_t height);
FERMISIM_WITH_ASYNC(cudaMemset3D, struct cudaPitchedPtr to, int value, struct cudaExtent extent);
#undef FERMISIM_WITH_ASYNC
cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                                   size_t from_x, size_t from_y, size_t bytes,
                                   enum cudaMemcpyKind kind FERMISIM_OR(cudaMemcpyDeviceToDevice));
cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y,
                                     cudaArray_const_t from, size_t from_x, size_t from_y,
                                     size_t width, size_t height,
                                     enum cudaMemcpyKind kind FERMISIM_OR(cudaMemcpyDeviceToDevice));

#ifdef __cplusplus
}
#endif

#include "fermisim/graphics.h"
#include "fermisim/later/calls.h"
#include "fermisim/later/graphs.h"
#include "fermisim/textures.h"
#include "fermisim/unimplemented.h"

#endif
