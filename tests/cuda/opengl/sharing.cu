#include "context.h"
#include <cudaGL.h>
#include <cuda_gl_interop.h>
#include <initializer_list>

texture<uchar4, 2> pixels;

__global__ void add(unsigned char *bytes, int n) { bytes[threadIdx.x] += n; }
__global__ void fetch(uchar4 *out) { *out = tex2D(pixels, WIDTH - 1, HEIGHT - 1); }

static void buffers() {
  GLuint name = new_buffer();
  cudaGraphicsResource_t resource;
  unsigned char *bytes;
  size_t size;
  EXPECT(cudaGraphicsGLRegisterBuffer(&resource, 99, 0) == cudaErrorInvalidValue);
  EXPECT(!cudaGraphicsGLRegisterBuffer(&resource, name, 0));
  EXPECT(cudaGraphicsResourceGetMappedPointer((void **)&bytes, &size, resource) == cudaErrorNotMapped);
  for (unsigned flags : {cudaGraphicsMapFlagsNone, cudaGraphicsMapFlagsReadOnly}) {
    EXPECT(!cudaGraphicsResourceSetMapFlags(resource, flags) && !cudaGraphicsMapResources(1, &resource));
    EXPECT(cudaGraphicsMapResources(1, &resource) == cudaErrorAlreadyMapped);
    EXPECT(!cudaGraphicsResourceGetMappedPointer((void **)&bytes, &size, resource) && size == BYTES);
    add<<<1, BYTES>>>(bytes, 10);
    EXPECT(!cudaGraphicsUnmapResources(1, &resource) && last_of_buffer(name) == 33);
  }
  EXPECT(!cudaGraphicsUnregisterResource(resource));

  EXPECT(!cudaGLRegisterBufferObject(name) && !cudaGLMapBufferObject((void **)&bytes, name));
  add<<<1, BYTES>>>(bytes, 10);
  EXPECT(!cudaGLUnmapBufferObject(name) && !cudaGLUnregisterBufferObject(name) && last_of_buffer(name) == 43);

  CUgraphicsResource driver;
  CUdeviceptr address;
  EXPECT(!cuGraphicsGLRegisterBuffer(&driver, name, 0) && !cuGraphicsMapResources(1, &driver, 0));
  EXPECT(!cuGraphicsResourceGetMappedPointer(&address, &size, driver) && !cuMemsetD8(address, 5, size));
  EXPECT(!cuGraphicsUnmapResources(1, &driver, 0) && last_of_buffer(name) == 5);
  EXPECT(!cuGLRegisterBufferObject(name) && !cuGLMapBufferObject(&address, &size, name));
  EXPECT(!cuMemsetD8(address, 6, size) && !cuGLUnmapBufferObject(name) && last_of_buffer(name) == 6);
}

// Returns the last pixel, and overwrites the image with sevens.
static uchar4 replace(GLuint name, GLenum target) {
  cudaGraphicsResource_t resource;
  cudaArray_t array;
  uchar4 *out, last;
  EXPECT(!cudaGraphicsGLRegisterImage(&resource, name, target, 0) && !cudaGraphicsMapResources(1, &resource));
  EXPECT(!cudaGraphicsSubResourceGetMappedArray(&array, resource, 0, 0) && !cudaBindTextureToArray(pixels, array));
  cudaMalloc(&out, BYTES);
  fetch<<<1, 1>>>(out);
  cudaMemcpy(&last, out, sizeof last, cudaMemcpyDeviceToHost);
  cudaMemset(out, 7, BYTES);
  EXPECT(!cudaMemcpyToArray(array, 0, 0, out, BYTES, cudaMemcpyDeviceToDevice));
  EXPECT(!cudaGraphicsUnmapResources(1, &resource));
  EXPECT(cudaMemcpyToArray(array, 0, 0, out, BYTES, cudaMemcpyDeviceToDevice) == cudaErrorNotMapped);
  return last;
}

int main(int argc, char **) {
  cudaGraphicsResource_t resource;
  EXPECT(cudaGraphicsGLRegisterBuffer(&resource, 1, 0) == cudaErrorInvalidGraphicsContext);
  open_context();
  buffers();
  EXPECT(cudaGraphicsGLRegisterImage(&resource, new_texture(GL_RGB8), GL_TEXTURE_2D, 0) == cudaErrorInvalidValue);

  // The program's settings neither disturb the sharing nor are disturbed.
  GLuint name = new_texture(GL_RGBA8), other = new_buffer();
  glBindBuffer(GL_PIXEL_UNPACK_BUFFER, other);
  glPixelStorei(GL_UNPACK_ROW_LENGTH, 9);
  EXPECT(replace(name, GL_TEXTURE_2D).w == BYTES - 1 && last_of_texture(name) == 7);
  EXPECT(replace(new_renderbuffer(), GL_RENDERBUFFER).x == 255);
  glReadPixels(0, 0, WIDTH, HEIGHT, GL_RGBA, GL_UNSIGNED_BYTE, seen);
  EXPECT(seen[0] == 7 && state(GL_UNPACK_ROW_LENGTH) == 9 && state(GL_PIXEL_UNPACK_BUFFER_BINDING) == other);
  EXPECT(state(GL_TEXTURE_BINDING_2D) == 0 && glGetError() == GL_NO_ERROR);

  unsigned char *stale;
  uchar4 *out;
  cudaMalloc(&out, sizeof *out);
  EXPECT(!cudaGLRegisterBufferObject(other) && !cudaGLMapBufferObject((void **)&stale, other));
  EXPECT(!cudaGLUnmapBufferObject(other));
  if (argc == 1) add<<<1, 1>>>(stale, 1);
  if (argc == 2) fetch<<<1, 1>>>(out);
  EXPECT(cudaDeviceSynchronize() != cudaSuccess);
  puts("ok");
}
