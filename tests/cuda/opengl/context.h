/* An OpenGL context with no window, and objects in it whose bytes count up. */
#pragma once
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition) ((condition) ? (void)0 : (void)(printf("line %d: %s\n", __LINE__, #condition), exit(1)))

enum { WIDTH = 3, HEIGHT = 2, BYTES = 4 * WIDTH * HEIGHT };
static unsigned char counting[BYTES], seen[BYTES];

static inline void open_context(void) {
  EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
  EXPECT(eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API));
  EXPECT(eglMakeCurrent(display, NULL, NULL, eglCreateContext(display, NULL, NULL, NULL)));
  for (int i = 0; i < BYTES; i++) counting[i] = i;
}

static inline GLuint new_buffer(void) {
  GLuint name;
  glCreateBuffers(1, &name);
  glNamedBufferData(name, BYTES, counting, GL_DYNAMIC_DRAW);
  return name;
}

static inline GLuint new_texture(GLint format) {
  GLuint name;
  glGenTextures(1, &name);
  glBindTexture(GL_TEXTURE_2D, name);
  glTexImage2D(GL_TEXTURE_2D, 0, format, WIDTH, HEIGHT, 0, GL_RGBA, GL_UNSIGNED_BYTE, counting);
  glBindTexture(GL_TEXTURE_2D, 0);
  return name;
}

/* It is red, and is what `glReadPixels` reads. */
static inline GLuint new_renderbuffer(void) {
  GLuint name, frame;
  glCreateRenderbuffers(1, &name);
  glNamedRenderbufferStorage(name, GL_RGBA8, WIDTH, HEIGHT);
  glGenFramebuffers(1, &frame);
  glBindFramebuffer(GL_FRAMEBUFFER, frame);
  glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, name);
  glClearColor(1, 0, 0, 1);
  glClear(GL_COLOR_BUFFER_BIT);
  return name;
}

static inline int last_of_buffer(GLuint name) {
  glGetNamedBufferSubData(name, 0, BYTES, seen);
  return seen[BYTES - 1];
}

static inline int last_of_texture(GLuint name) {
  glGetTextureImage(name, 0, GL_RGBA, GL_UNSIGNED_BYTE, BYTES, seen);
  return seen[BYTES - 1];
}

static inline int state(GLenum name) {
  GLint value;
  glGetIntegerv(name, &value);
  return value;
}
