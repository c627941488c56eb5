/* The driver API's calls for sharing with OpenGL. */
#ifndef CUDAGL_H
#define CUDAGL_H

#include "cuda.h"
#if __has_include(<GL/gl.h>)
#include <GL/gl.h>
#endif

typedef enum CUGLmap_flags_enum {
  CU_GL_MAP_RESOURCE_FLAGS_NONE,
  CU_GL_MAP_RESOURCE_FLAGS_READ_ONLY,
  CU_GL_MAP_RESOURCE_FLAGS_WRITE_DISCARD
} CUGLmap_flags;

typedef enum CUGLDeviceList_enum {
  CU_GL_DEVICE_LIST_ALL = 1,
  CU_GL_DEVICE_LIST_CURRENT_FRAME,
  CU_GL_DEVICE_LIST_NEXT_FRAME
} CUGLDeviceList;

#ifdef __cplusplus
extern "C" {
#endif

CUresult cuGLInit(void);
CUresult cuGLCtxCreate(CUcontext *context, unsigned flags, CUdevice device);
CUresult cuGLGetDevices(unsigned *count, CUdevice *devices, unsigned room, CUGLDeviceList list);
CUresult cuGraphicsGLRegisterBuffer(CUgraphicsResource *resource, unsigned buffer, unsigned flags);
CUresult cuGraphicsGLRegisterImage(CUgraphicsResource *resource, unsigned image, unsigned target,
                                   unsigned flags);
CUresult cuGLRegisterBufferObject(unsigned buffer);
CUresult cuGLUnregisterBufferObject(unsigned buffer);
CUresult cuGLSetBufferObjectMapFlags(unsigned buffer, unsigned flags);
CUresult cuGLMapBufferObject(CUdeviceptr *pointer, size_t *bytes, unsigned buffer);
CUresult cuGLUnmapBufferObject(unsigned buffer);
CUresult cuGLMapBufferObjectAsync(CUdeviceptr *pointer, size_t *bytes, unsigned buffer, CUstream stream);
CUresult cuGLUnmapBufferObjectAsync(unsigned buffer, CUstream stream);

#ifdef __cplusplus
}

extern "C++" template <class Size>
CUresult cuGLMapBufferObject(CUdeviceptr *pointer, Size *bytes, unsigned buffer) {
  return cuGLMapBufferObject(pointer, __fermisim_narrow<Size>(bytes), buffer);
}
#endif

#endif
