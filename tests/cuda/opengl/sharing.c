#include "../opencl/api/check.h"
#include "context.h"
#include <CL/cl_gl.h>

int main(void) {
  open_context();
  cl_context_properties properties[] = {CL_GL_CONTEXT_KHR, (cl_context_properties)eglGetCurrentContext(),
                                        CL_EGL_DISPLAY_KHR, (cl_context_properties)eglGetCurrentDisplay(), 0};
  start(properties);
  SAME(INFO(cl_device_id, clGetGLContextInfoKHR, properties, CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR), device);
  GLuint names[] = {new_buffer(), new_texture(GL_RGBA), new_renderbuffer()};
  MAKES(CL_INVALID_GL_OBJECT, clCreateFromGLBuffer, context, 0, 99);
  cl_mem shared[] = {MAKE(clCreateFromGLBuffer, context, CL_MEM_READ_WRITE, names[0]),
                     MAKE(clCreateFromGLTexture, context, CL_MEM_WRITE_ONLY, GL_TEXTURE_2D, 0, names[1]),
                     MAKE(clCreateFromGLRenderbuffer, context, CL_MEM_READ_ONLY, names[2])};
  SAME(INFO(size_t, clGetImageInfo, shared[1], CL_IMAGE_WIDTH), WIDTH);
  SAME(INFO(cl_uint, clGetGLTextureInfo, shared[1], CL_GL_TEXTURE_TARGET), GL_TEXTURE_2D);
  cl_uint type;
  OK(clGetGLObjectInfo(shared[2], &type, NULL));
  SAME(type, CL_GL_OBJECT_RENDERBUFFER);

  cl_kernel draw = build(SOURCE(kernel void draw(global uchar *bytes, write_only image2d_t to, read_only image2d_t from) {
    bytes[23] += 100;
    write_imagef(to, (int2)(2, 1), read_imagef(from, (int2)(0, 0)) * 0.2f);
  }), "draw");
  for (int i = 0; i < 3; i++) SET(draw, i, cl_mem, shared[i]);
  SAME(clEnqueueTask(queue, draw, ALONE), CL_INVALID_OPERATION);
  OK(clEnqueueAcquireGLObjects(queue, 3, shared, ALONE));
  OK(clEnqueueTask(queue, draw, ALONE));
  OK(clEnqueueReleaseGLObjects(queue, 3, shared, ALONE));
  OK(clFinish(queue));
  SAME(last_of_buffer(names[0]), 123);
  SAME(last_of_texture(names[1]), 51);
  SAME(seen[9], 9);
  SAME(glGetError(), GL_NO_ERROR);
  puts("ok");
}
