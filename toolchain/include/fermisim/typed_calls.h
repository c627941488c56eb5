// The runtime API's C++ forms, which take typed pointers, kernels and variables.
#pragma once

#include "../cuda_runtime_api.h"

extern "C++" {

template <class T> cudaError_t cudaMalloc(T **pointer, size_t bytes) {
  return cudaMalloc((void **)pointer, bytes);
}

template <class T>
cudaError_t cudaMallocPitch(T **pointer, size_t *pitch, size_t width, size_t height) {
  return cudaMallocPitch((void **)pointer, pitch, width, height);
}

template <class T> cudaError_t cudaHostAlloc(T **pointer, size_t bytes, unsigned flags) {
  return cudaHostAlloc((void **)pointer, bytes, flags);
}

template <class T> cudaError_t cudaMallocHost(T **pointer, size_t bytes, unsigned flags = 0) {
  return cudaHostAlloc((void **)pointer, bytes, flags);
}

template <class T> cudaError_t cudaHostGetDevicePointer(T **on_device, void *on_host, unsigned flags) {
  return cudaHostGetDevicePointer((void **)on_device, on_host, flags);
}

inline cudaError_t cudaEventCreate(cudaEvent_t *event, unsigned flags) {
  return cudaEventCreateWithFlags(event, flags);
}

// A symbol is a variable or its name, or a pointer to either. The runtime tells which.
template <class T> const void *__fermisim_symbol(const T &variable) {
  return (const void *)&(const volatile char &)variable;
}

template <class T>
cudaError_t cudaMemcpyToSymbol(const T &symbol, const void *from, size_t bytes, size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return cudaMemcpyToSymbol(__fermisim_symbol(symbol), from, bytes, offset, kind);
}

template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T &symbol, const void *from, size_t bytes,
                                    size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice,
                                    FERMISIM_STREAM) {
  return cudaMemcpyToSymbolAsync(__fermisim_symbol(symbol), from, bytes, offset, kind, stream);
}

template <class T>
cudaError_t cudaMemcpyFromSymbol(void *to, const T &symbol, size_t bytes, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return cudaMemcpyFromSymbol(to, __fermisim_symbol(symbol), bytes, offset, kind);
}

template <class T>
cudaError_t cudaMemcpyFromSymbolAsync(void *to, const T &symbol, size_t bytes, size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost,
                                      FERMISIM_STREAM) {
  return cudaMemcpyFromSymbolAsync(to, __fermisim_symbol(symbol), bytes, offset, kind, stream);
}

template <class T> cudaError_t cudaGetSymbolAddress(void **pointer, const T &symbol) {
  return cudaGetSymbolAddress(pointer, __fermisim_symbol(symbol));
}

template <class T> cudaError_t cudaGetSymbolSize(size_t *bytes, const T &symbol) {
  return cudaGetSymbolSize(bytes, __fermisim_symbol(symbol));
}

template <class T> cudaError_t cudaSetupArgument(T argument, size_t offset) {
  return cudaSetupArgument(&argument, sizeof argument, offset);
}

template <class T> cudaError_t cudaLaunch(T *kernel) { return cudaLaunch((const void *)kernel); }

// clang's launch stubs expect the C function to be the only one of its name in the global
// namespace, so this overload lives in another.
namespace __fermisim_launch {
template <class T>
cudaError_t cudaLaunchKernel(T *kernel, dim3 grid, dim3 block, void **arguments, size_t shared = 0,
                             FERMISIM_STREAM) {
  return ::cudaLaunchKernel((const void *)kernel, grid, block, arguments, shared, stream);
}
}  // namespace __fermisim_launch
using namespace __fermisim_launch;

template <class T> cudaError_t cudaFuncSetCacheConfig(T *kernel, cudaFuncCache preference) {
  return cudaFuncSetCacheConfig((const void *)kernel, preference);
}

template <class T> cudaError_t cudaFuncSetSharedMemConfig(T *kernel, cudaSharedMemConfig banks) {
  return cudaFuncSetSharedMemConfig((const void *)kernel, banks);
}

template <class T> cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, T *kernel) {
  return cudaFuncGetAttributes(attributes, (const void *)kernel);
}

template <class T>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, T *kernel, int threads,
                                                          size_t shared) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, threads, shared);
}

template <class T>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int *grid, int *threads, T *kernel,
                                               size_t shared = 0, int most_threads = 0) {
  return cudaOccupancyMaxPotentialBlockSize(grid, threads, (const void *)kernel, shared, most_threads);
}

template <class T>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, T *kernel, int threads,
                                                                   size_t shared, unsigned) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, shared);
}

/* `shared_for` gives the dynamic shared memory of a block of so many threads. */
template <class F, class T>
cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int *grid, int *threads, T *kernel,
                                                           F shared_for, int most_threads = 0) {
  int sms = 0, blocks = 0;
  cudaFuncAttributes attributes;
  cudaError_t status = cudaFuncGetAttributes(&attributes, kernel);
  if (status != cudaSuccess) return status;
  if (most_threads <= 0 || most_threads > attributes.maxThreadsPerBlock)
    most_threads = attributes.maxThreadsPerBlock;
  *grid = *threads = 0;
  status = cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
  for (int size = most_threads; size > 0 && status == cudaSuccess; size = (size - 1) / 32 * 32) {
    status = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, size, shared_for(size));
    if (size * blocks * sms > *threads * *grid) *threads = size, *grid = blocks * sms;
  }
  return status;
}
}
