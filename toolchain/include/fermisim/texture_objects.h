/* Texture and surface objects, which no device here has. Libraries name them in templates that few
   programs use, so the types are whole, and only a call is an error. */
#ifndef __FERMISIM_TEXTURE_OBJECTS_H__
#define __FERMISIM_TEXTURE_OBJECTS_H__

#include "../texture_types.h"

#define __FERMISIM_NO_OBJECTS                                                                      \
    "texture and surface objects need compute capability 3.0, which came after Fermi; bind a "     \
    "texture<> or surface<> reference"

typedef unsigned long long cudaTextureObject_t, cudaSurfaceObject_t;

enum cudaResourceType {
    cudaResourceTypeArray,
    cudaResourceTypeMipmappedArray,
    cudaResourceTypeLinear,
    cudaResourceTypePitch2D
};

struct cudaResourceDesc {
    enum cudaResourceType resType;
    union {
        struct {
            cudaArray_t array;
        } array;
        struct {
            void *devPtr;
            struct cudaChannelFormatDesc desc;
            size_t sizeInBytes;
        } linear;
        struct {
            void *devPtr;
            struct cudaChannelFormatDesc desc;
            size_t width, height, pitchInBytes;
        } pitch2D;
    } res;
};

struct cudaTextureDesc {
    enum cudaTextureAddressMode addressMode[3];
    enum cudaTextureFilterMode filterMode;
    enum cudaTextureReadMode readMode;
    int sRGB;
    float borderColor[4];
    int normalizedCoords;
};

/* Unlike `unavailable`, this lets a call be in code that is never compiled. */
#define __FERMISIM_IF_CALLED __attribute__((error(__FERMISIM_NO_OBJECTS)))
cudaError_t cudaCreateTextureObject(cudaTextureObject_t *object,
                                    const struct cudaResourceDesc *resource,
                                    const struct cudaTextureDesc *sampling,
                                    const void *view) __FERMISIM_IF_CALLED;
cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *object,
                                    const struct cudaResourceDesc *resource) __FERMISIM_IF_CALLED;
cudaError_t cudaDestroyTextureObject(cudaTextureObject_t object) __FERMISIM_IF_CALLED;
cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t object) __FERMISIM_IF_CALLED;
#undef __FERMISIM_IF_CALLED

#ifdef __CUDA__
#define __FERMISIM_BY_OBJECT(name, ...)                                                            \
    extern "C++" template <class T>                                                                \
    __device__ __attribute__((unavailable(__FERMISIM_NO_OBJECTS))) T name(__VA_ARGS__);
__FERMISIM_BY_OBJECT(tex1Dfetch, cudaTextureObject_t, int)
__FERMISIM_BY_OBJECT(tex1D, cudaTextureObject_t, float)
__FERMISIM_BY_OBJECT(tex2D, cudaTextureObject_t, float, float)
__FERMISIM_BY_OBJECT(tex3D, cudaTextureObject_t, float, float, float)
__FERMISIM_BY_OBJECT(tex1DLayered, cudaTextureObject_t, float, int)
__FERMISIM_BY_OBJECT(tex2DLayered, cudaTextureObject_t, float, float, int)
__FERMISIM_BY_OBJECT(texCubemap, cudaTextureObject_t, float, float, float)
__FERMISIM_BY_OBJECT(surf1Dread, cudaSurfaceObject_t, int, int = 0)
__FERMISIM_BY_OBJECT(surf2Dread, cudaSurfaceObject_t, int, int, int = 0)
__FERMISIM_BY_OBJECT(surf1Dwrite, T, cudaSurfaceObject_t, int, int = 0)
__FERMISIM_BY_OBJECT(surf2Dwrite, T, cudaSurfaceObject_t, int, int, int = 0)
#undef __FERMISIM_BY_OBJECT
#endif

#undef __FERMISIM_NO_OBJECTS

#endif
