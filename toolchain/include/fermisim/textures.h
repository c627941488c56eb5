/* The runtime API's texture and surface calls, and with them all the texture headers. */
#ifndef __FERMISIM_TEXTURES_H__
#define __FERMISIM_TEXTURES_H__

#include <stddef.h>

#include "../channel_descriptor.h"
#include "../cuda_surface_types.h"
#include "../cuda_texture_types.h"
#include "../surface_functions.h"
#include "../texture_fetch_functions.h"
#include "texture_objects.h"

#ifdef __cplusplus
extern "C" {
#define __FERMISIM_WHOLE_ALLOCATION = 0xffffffffU
#else
#define __FERMISIM_WHOLE_ALLOCATION
#endif

cudaError_t cudaBindTexture(size_t *offset, const struct textureReference *reference,
                            const void *pointer, const struct cudaChannelFormatDesc *format,
                            size_t bytes __FERMISIM_WHOLE_ALLOCATION);
cudaError_t cudaBindTexture2D(size_t *offset, const struct textureReference *reference,
                              const void *pointer, const struct cudaChannelFormatDesc *format,
                              size_t width, size_t height, size_t pitch);
cudaError_t cudaBindTextureToArray(const struct textureReference *reference,
                                   const struct cudaArray *array,
                                   const struct cudaChannelFormatDesc *format);
cudaError_t cudaUnbindTexture(const struct textureReference *reference);
cudaError_t cudaGetTextureAlignmentOffset(size_t *offset, const struct textureReference *reference);
cudaError_t cudaBindSurfaceToArray(const struct surfaceReference *reference,
                                   const struct cudaArray *array,
                                   const struct cudaChannelFormatDesc *format);

/* `symbol` is the reference's name, or its address. */
cudaError_t cudaGetTextureReference(const struct textureReference **reference, const void *symbol);
cudaError_t cudaGetSurfaceReference(const struct surfaceReference **reference, const void *symbol);

#ifdef __cplusplus
}

extern "C++" {

template <class T, int shape, cudaTextureReadMode mode>
cudaError_t cudaBindTexture(size_t *offset, const texture<T, shape, mode> &reference,
                            const void *pointer, const cudaChannelFormatDesc &format,
                            size_t bytes __FERMISIM_WHOLE_ALLOCATION) {
    return cudaBindTexture(offset, &reference, pointer, &format, bytes);
}

template <class T, int shape, cudaTextureReadMode mode>
cudaError_t cudaBindTexture(size_t *offset, const texture<T, shape, mode> &reference,
                            const void *pointer, size_t bytes __FERMISIM_WHOLE_ALLOCATION) {
    return cudaBindTexture(offset, &reference, pointer, &reference.channelDesc, bytes);
}

template <class T, int shape, cudaTextureReadMode mode>
cudaError_t cudaBindTexture2D(size_t *offset, const texture<T, shape, mode> &reference,
                              const void *pointer, const cudaChannelFormatDesc &format,
                              size_t width, size_t height, size_t pitch) {
    return cudaBindTexture2D(offset, &reference, pointer, &format, width, height, pitch);
}

template <class T, int shape, cudaTextureReadMode mode>
cudaError_t cudaBindTexture2D(size_t *offset, const texture<T, shape, mode> &reference,
                              const void *pointer, size_t width, size_t height, size_t pitch) {
    return cudaBindTexture2D(offset, reference, pointer, reference.channelDesc, width, height,
                             pitch);
}

template <class T, int shape, cudaTextureReadMode mode>
cudaError_t cudaBindTextureToArray(const texture<T, shape, mode> &reference,
                                   const struct cudaArray *array,
                                   const cudaChannelFormatDesc &format) {
    return cudaBindTextureToArray(&reference, array, &format);
}

/* With no format, the runtime takes the array's own. */
template <class T, int shape, cudaTextureReadMode mode>
cudaError_t cudaBindTextureToArray(const texture<T, shape, mode> &reference,
                                   const struct cudaArray *array) {
    return cudaBindTextureToArray(&reference, array, NULL);
}

template <class T, int shape, cudaTextureReadMode mode>
cudaError_t cudaUnbindTexture(const texture<T, shape, mode> &reference) {
    return cudaUnbindTexture(&reference);
}

template <class T, int shape, cudaTextureReadMode mode>
cudaError_t cudaGetTextureAlignmentOffset(size_t *offset,
                                          const texture<T, shape, mode> &reference) {
    return cudaGetTextureAlignmentOffset(offset, &reference);
}

template <class T, int shape>
cudaError_t cudaBindSurfaceToArray(const surface<T, shape> &reference,
                                   const struct cudaArray *array,
                                   const cudaChannelFormatDesc &format) {
    return cudaBindSurfaceToArray(&reference, array, &format);
}

template <class T, int shape>
cudaError_t cudaBindSurfaceToArray(const surface<T, shape> &reference,
                                   const struct cudaArray *array) {
    return cudaBindSurfaceToArray(&reference, array, NULL);
}
}
#endif

#undef __FERMISIM_WHOLE_ALLOCATION

#endif
