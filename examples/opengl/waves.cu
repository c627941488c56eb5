// Two waves interfere, in a window. A kernel writes each frame into a buffer of OpenGL's.
//
//   fermisim exec waves.cu -l glut -l GL
//
// Any key closes it. With the arguments FRAMES and FILE it closes by itself, and saves a picture.
#define GL_GLEXT_PROTOTYPES
#include <GL/freeglut.h>
#include <cstdio>
#include <cstdlib>
#include <cuda_gl_interop.h>

constexpr int SIDE = 256, TILE = 16;

__global__ void waves(uchar4 *pixels, float phase) {
  int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
  float height = 0;
  for (int source = SIDE / 2 - 32; source <= SIDE / 2 + 32; source += 64)
    height += __sinf(0.25f * hypotf(x - source, y - SIDE / 2) - phase) / 2;
  unsigned char level = 127.5f + 127.5f * height;
  pixels[y * SIDE + x] = make_uchar4(level / 4, level * 3 / 4, level, 255);
}

static cudaGraphicsResource_t frame;
static int drawn, last_frame;
static const char *picture;

static void save_window() {
  static unsigned char rows[SIDE][3 * SIDE];
  glReadPixels(0, 0, SIDE, SIDE, GL_RGB, GL_UNSIGNED_BYTE, rows);
  FILE *file = fopen(picture, "wb");
  if (!file) return perror(picture);
  fprintf(file, "P6 %d %d 255\n", SIDE, SIDE);
  for (int y = SIDE - 1; y >= 0; y--) fwrite(rows[y], 1, sizeof rows[y], file);
  fclose(file);
}

static void draw() {
  // The pointer is valid only until the buffer is unmapped.
  uchar4 *pixels = nullptr;
  size_t bytes = 0;
  cudaGraphicsMapResources(1, &frame);
  cudaGraphicsResourceGetMappedPointer((void **)&pixels, &bytes, frame);
  waves<<<dim3(SIDE / TILE, SIDE / TILE), dim3(TILE, TILE)>>>(pixels, 0.3f * drawn);
  if (cudaGraphicsUnmapResources(1, &frame) != cudaSuccess) exit(1);

  glDrawPixels(SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
  if (++drawn == last_frame) {
    if (picture) save_window();
    exit(0);
  }
  glutSwapBuffers();
  glutPostRedisplay();
}

int main(int argc, char **argv) {
  glutInit(&argc, argv);
  last_frame = argc > 1 ? atoi(argv[1]) : 0;
  picture = argc > 2 ? argv[2] : nullptr;
  glutInitDisplayMode(GLUT_RGBA | GLUT_DOUBLE);
  glutInitWindowSize(SIDE, SIDE);
  glutCreateWindow("Waves");

  GLuint buffer = 0;
  glGenBuffers(1, &buffer);
  glBindBuffer(GL_PIXEL_UNPACK_BUFFER, buffer);
  glBufferData(GL_PIXEL_UNPACK_BUFFER, sizeof(uchar4) * SIDE * SIDE, nullptr, GL_STREAM_DRAW);
  cudaGraphicsGLRegisterBuffer(&frame, buffer, cudaGraphicsRegisterFlagsWriteDiscard);

  glutDisplayFunc(draw);
  glutKeyboardFunc([](unsigned char, int, int) { exit(0); });
  glutMainLoop();
}
