/* Also prints what images hold and what kernels read from them, to be compared between platforms.
   Each line begins with its case. */
#include "check.h"

enum { WIDTH = 4, HEIGHT = 3, DEPTH = 2, PIXELS = WIDTH * HEIGHT * DEPTH, SAMPLES = 24 };

static const char *const KERNELS = SOURCE(
    kernel void paint(write_only IMAGE image) {
      int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
      float4 colour = (float4)(0.125f, 0.3125f, -0.40625f, 0.1875f) * (1 + at.x + 3 * at.y - 5 * at.z);
      WRITE(image, at.AXES, CONVERT(colour * SCALE));
    }
    kernel void sample(read_only IMAGE image, sampler_t sampler, float4 scale, global float4 *out) {
      const sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST | CLK_NORMALIZED_COORDS_FALSE;
      int n = get_global_id(0);
      float4 at = (float4)(n * 0.25f - 1.125f, (n * 7 % 20) * 0.25f - 0.875f, n % 4 - 0.875f, 0);
      out[2 * n] = convert_float4(READ(image, sampler, (at * scale).AXES));
      out[2 * n + 1] = convert_float4(READ(image, border, convert_int4_rtn(at).AXES)) + get_image_width(image);
    });

struct shape {
  cl_mem_object_type type;
  const char *name, *axes;
  size_t region[3];
  /* From pixels to normalized coordinates. */
  cl_float4 scale;
};

static const struct shape SHAPES[] = {
    {CL_MEM_OBJECT_IMAGE2D, "image2d_t", "xy", {WIDTH, HEIGHT, 1}, {{0.25f, 1.0f / 3, 1}}},
    {CL_MEM_OBJECT_IMAGE3D, "image3d_t", "xyzw", {WIDTH, HEIGHT, DEPTH}, {{0.25f, 1.0f / 3, 0.5f}}},
    {CL_MEM_OBJECT_IMAGE1D, "image1d_t", "x", {WIDTH, 1, 1}, {{0.25f, 1, 1}}},
    {CL_MEM_OBJECT_IMAGE1D_ARRAY, "image1d_array_t", "xy", {WIDTH, HEIGHT, 1}, {{0.25f, 1, 1}}},
    {CL_MEM_OBJECT_IMAGE2D_ARRAY, "image2d_array_t", "xyzw", {WIDTH, HEIGHT, DEPTH}, {{0.25f, 1.0f / 3, 1}}},
};

static cl_mem new_image(const struct shape *shape, cl_image_format format, void *values) {
  size_t layers = shape->type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? HEIGHT : DEPTH;
  cl_image_desc description = {shape->type, WIDTH, HEIGHT, DEPTH, layers};
  return MAKE(clCreateImage, context, values ? CL_MEM_COPY_HOST_PTR : 0, &format, &description, values);
}

static cl_program build_for(const struct shape *shape, const char *suffix) {
  char options[256];
  const char *type = suffix[0] == 'f' ? "float" : suffix[0] == 'i' ? "int" : "uint";
  snprintf(options, sizeof options, /* NOLINT(clang-analyzer-security.*) */
           "-DIMAGE=%s -DAXES=%s -DREAD=read_image%s -DWRITE=write_image%s -DCONVERT=convert_%s4%s -DSCALE=%d",
           shape->name, shape->axes, suffix, suffix, type, suffix[0] == 'f' ? "" : "_sat", suffix[0] == 'f' ? 1 : 200);
  const char *source[] = {"#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n", KERNELS};
  cl_program program = MAKE(clCreateProgramWithSource, context, 2, source, NULL);
  OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
  return program;
}

static void print_pixels(cl_mem image, const struct shape *shape, cl_image_format format, const char *by) {
  unsigned char bytes[16 * PIXELS] = {0};
  OK(clEnqueueReadImage(queue, image, CL_TRUE, SIZES(0, 0, 0), shape->region, 0, 0, bytes, ALONE));
  printf("%s/%x/%x/%s", shape->name, format.image_channel_order, format.image_channel_data_type, by);
  for (size_t i = 0; i < PIXELS * INFO(size_t, clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE); i++) printf(" %d", bytes[i]);
  puts("");
}

static void print_samples(cl_kernel sample, const struct shape *shape, cl_uint addressing, cl_uint filter) {
  cl_bool is_normalized = addressing >= CL_ADDRESS_REPEAT;
  cl_float4 scale = is_normalized ? shape->scale : (cl_float4){{1, 1, 1}};
  float values[8 * SAMPLES];
  cl_mem out = buffer(sizeof values, NULL);
  SET(sample, 1, cl_sampler, MAKE(clCreateSampler, context, is_normalized, addressing, filter));
  OK(clSetKernelArg(sample, 2, sizeof scale, &scale));
  SET(sample, 3, cl_mem, out);
  run(sample, SAMPLES);
  OK(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof values, values, ALONE));
  for (int i = 0; i < 8 * SAMPLES; i++) printf(" %.4f", values[i]);
  puts("");
}

static void try_format(cl_program program, const struct shape *shape, cl_image_format format, int is_float) {
  cl_kernel paint = MAKE(clCreateKernel, program, "paint"), sample = MAKE(clCreateKernel, program, "sample");
  cl_mem image = new_image(shape, format, NULL);
  SET(paint, 0, cl_mem, image);
  OK(clEnqueueNDRangeKernel(queue, paint, 3, NULL, shape->region, NULL, ALONE));
  print_pixels(image, shape, format, "written");
  SET(sample, 0, cl_mem, image);
  for (cl_uint addressing = CL_ADDRESS_CLAMP_TO_EDGE; addressing <= CL_ADDRESS_MIRRORED_REPEAT; addressing++) {
    for (cl_uint filter = CL_FILTER_NEAREST; filter <= CL_FILTER_NEAREST + is_float; filter++) {
      printf("%s/%x/%x/%x/%x", shape->name, format.image_channel_order, format.image_channel_data_type, addressing, filter);
      print_samples(sample, shape, addressing, filter);
    }
  }
  float fractions[] = {0.25f, 2, -0.75f, 0.125f};
  int numbers[] = {3, 300, 70000, 9};
  OK(clEnqueueFillImage(queue, image, is_float ? (void *)fractions : numbers, SIZES(1, 0, 0), SIZES(2, 1, 1), ALONE));
  print_pixels(image, shape, format, "filled");
}

static void transfers(void) {
  int values[PIXELS];
  for (int i = 0; i < PIXELS; i++) values[i] = i;
  cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
  cl_mem volume = new_image(&SHAPES[1], format, values), plane = new_image(&SHAPES[0], format, values);
  cl_mem out = buffer(sizeof values, NULL);
  size_t *zero = SIZES(0, 0, 0), *square = SIZES(2, 2, 1), pitch, slice;
  OK(clEnqueueCopyImage(queue, volume, plane, SIZES(1, 1, 1), zero, square, ALONE));
  OK(clEnqueueCopyImageToBuffer(queue, plane, out, zero, SHAPES[0].region, 0, ALONE));
  SAME(int_at(out, 5), 22);
  OK(clEnqueueCopyBufferToImage(queue, out, volume, 4, zero, square, ALONE));
  OK(clEnqueueWriteImage(queue, volume, CL_TRUE, SIZES(0, 0, 1), square, 40, 0, values, ALONE));
  char *mapped = MAKE(clEnqueueMapImage, queue, volume, CL_TRUE, CL_MAP_READ, zero, SHAPES[1].region, &pitch, &slice, ALONE);
  SAME(mapped[0] + 100 * mapped[slice + pitch + 4], 1118);
  OK(clEnqueueUnmapMemObject(queue, volume, mapped, ALONE));
  SAME(clEnqueueReadImage(queue, plane, CL_TRUE, SIZES(3, 0, 0), square, 0, 0, values, ALONE), CL_INVALID_VALUE);
  SAME(INFO(size_t, clGetImageInfo, volume, CL_IMAGE_DEPTH), DEPTH);
}

int main(void) {
  start(NULL);
  transfers();
  cl_image_format formats[256];
  cl_uint count;
  OK(clGetSupportedImageFormats(context, 0, CL_MEM_OBJECT_IMAGE2D, 256, formats, &count));
  cl_program planes[] = {build_for(SHAPES, "f"), build_for(SHAPES, "i"), build_for(SHAPES, "ui")};
  for (cl_uint i = 0; i < count; i++) {
    cl_uint type = formats[i].image_channel_data_type;
    int kind = type < CL_SIGNED_INT8 || type > CL_UNSIGNED_INT32 ? 0 : type < CL_UNSIGNED_INT8 ? 1 : 2;
    try_format(planes[kind], SHAPES, formats[i], kind == 0);
  }
  for (int i = 1; i < 5; i++) try_format(build_for(&SHAPES[i], "f"), &SHAPES[i], (cl_image_format){CL_RGBA, CL_FLOAT}, 1);
  puts("ok");
}
