/* The functions of images. This follows `prelude.h`.

   An image argument has a handle in its low word, to which a fetch adds the sampler's bits. Its
   high word has the format, which the simulator's `ImageFormat::word` puts there. */
#ifndef __FERMISIM_INLINE /* Compiled alone, as by a linter. */
#include "prelude.h"
#endif
/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses) */
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

#define __FERMISIM_IMAGE_FUNCTION __FERMISIM_INLINE __FERMISIM_OVERLOAD
#define __FERMISIM_BITS(object) __builtin_astype(object, ulong)
#define __FERMISIM_FORMAT(bits, byte) ((uint)((bits) >> 32) >> 8 * (byte) & 0xff)
#define __FERMISIM_ORDER(bits) (0x1000 | __FERMISIM_FORMAT(bits, 0))
#define __FERMISIM_TYPE(bits) (0x1000 | __FERMISIM_FORMAT(bits, 1))
#define __FERMISIM_CHANNEL_BYTES(bits) __FERMISIM_FORMAT(bits, 2)
#define __FERMISIM_PIXEL_BYTES(bits) __FERMISIM_FORMAT(bits, 3)

/* The operands of each geometry, from a vector of four coordinates. A layer comes first. */
#define __FERMISIM_AT_1d(at) (uint4)((at).x, 0, 0, 0)
#define __FERMISIM_AT_2d(at) (uint4)((at).xy, 0, 0)
#define __FERMISIM_AT_3d(at) (uint4)((at).xyz, 0)
#define __FERMISIM_AT_a1d(at) (uint4)((at).y, (at).x, 0, 0)
#define __FERMISIM_AT_a2d(at) (uint4)((at).z, (at).xy, 0)

/* Coordinates as four words. The layer of an array is a whole number, and not below 0. */
__FERMISIM_IMAGE_FUNCTION uint4 __fermisim_words(int __at, int __layered) { return (uint)__at; }
__FERMISIM_IMAGE_FUNCTION uint4 __fermisim_words(float __at, int __layered) { return as_uint(__at); }
__FERMISIM_IMAGE_FUNCTION uint4 __fermisim_words(int2 __at, int __layered) {
  return (uint4)(__at.x, __layered && __at.y < 0 ? 0 : __at.y, 0, 0);
}
__FERMISIM_IMAGE_FUNCTION uint4 __fermisim_words(int4 __at, int __layered) {
  return (uint4)(__at.x, __at.y, __layered && __at.z < 0 ? 0 : __at.z, 0);
}
__FERMISIM_IMAGE_FUNCTION uint4 __fermisim_words(float2 __at, int __layered) {
  return (uint4)(as_uint(__at.x), __layered ? convert_uint_sat_rte(__at.y) : as_uint(__at.y), 0, 0);
}
__FERMISIM_IMAGE_FUNCTION uint4 __fermisim_words(float4 __at, int __layered) {
  return (uint4)(as_uint2(__at.xy), __layered ? convert_uint_sat_rte(__at.z) : as_uint(__at.z), 0);
}

#define __FERMISIM_READ(name, pixel, image, geometry, layered, coordinates, kind, sampler, ...)    \
  __FERMISIM_IMAGE_FUNCTION pixel name(__read_only image __image, __VA_ARGS__ coordinates __at) {  \
    uint4 __place = __FERMISIM_AT_##geometry(__fermisim_words(__at, layered));                     \
    uint __r, __g, __b, __a, __handle = (uint)__FERMISIM_BITS(__image) | (uint)(sampler);          \
    __asm__("tex." #geometry ".v4.u32." #kind " {%0, %1, %2, %3}, [%4, {%5, %6, %7, %8}];"         \
            : "=r"(__r), "=r"(__g), "=r"(__b), "=r"(__a)                                           \
            : "r"(__handle), "r"(__place.x), "r"(__place.y), "r"(__place.z), "r"(__place.w));      \
    return __builtin_astype((uint4)(__r, __g, __b, __a), pixel);                                   \
  }
#define __FERMISIM_READS(name, pixel, image, geometry, layered, n)                                 \
  __FERMISIM_READ(name, pixel, image, geometry, layered, int##n, s32, 0, )                         \
  __FERMISIM_READ(name, pixel, image, geometry, layered, int##n, s32, __FERMISIM_BITS(__sampler),  \
                  sampler_t __sampler, )                                                           \
  __FERMISIM_READ(name, pixel, image, geometry, layered, float##n, f32,                            \
                  __FERMISIM_BITS(__sampler), sampler_t __sampler, )

/* The channels of a colour as an image of this format stores them. */
__FERMISIM_IMAGE_FUNCTION uint4 __fermisim_channels(ulong __bits, uint4 __colour) {
  uint __most = 0xffffffffU >> (32 - 8 * __FERMISIM_CHANNEL_BYTES(__bits));
  return min(__colour, __most);
}
__FERMISIM_IMAGE_FUNCTION uint4 __fermisim_channels(ulong __bits, int4 __colour) {
  int __most = 0x7fffffff >> (32 - 8 * __FERMISIM_CHANNEL_BYTES(__bits));
  return as_uint4(clamp(__colour, ~__most, __most));
}
__FERMISIM_INLINE uint __fermisim_half(float __x) {
  ushort __bits;
  __asm__("cvt.rn.f16.f32 %0, %1;" : "=h"(__bits) : "f"(__x));
  return __bits;
}
__FERMISIM_IMAGE_FUNCTION uint4 __fermisim_channels(ulong __bits, float4 __colour) {
  uint __type = __FERMISIM_TYPE(__bits), __width = 8 * __FERMISIM_CHANNEL_BYTES(__bits);
  if (__type == CLK_FLOAT) return as_uint4(__colour);
  if (__type == CLK_HALF_FLOAT)
    return (uint4)(__fermisim_half(__colour.x), __fermisim_half(__colour.y),
                   __fermisim_half(__colour.z), __fermisim_half(__colour.w));
  int __is_signed = __type <= CLK_SNORM_INT16, __most = (1 << (__width - __is_signed)) - 1;
  return as_uint4(clamp(convert_int4_sat_rte(__colour * (float)__most), __is_signed ? ~__most : 0, __most));
}

/* A pixel's bytes, from the first word on. */
__FERMISIM_INLINE uint4 __fermisim_pixel(ulong __bits, uint4 __c) {
  uint __order = __FERMISIM_ORDER(__bits), __bytes = __FERMISIM_CHANNEL_BYTES(__bits);
  if (__order != CLK_RGBA)
    __c = __order == CLK_BGRA                        ? __c.zyxw
          : __order == CLK_ARGB || __order == CLK_A  ? __c.wxyz
          : __order == CLK_RA                        ? __c.xwww
                                                     : __c;
  if (__bytes == 1)
    __c.x = (__c.x & 0xff) | (__c.y & 0xff) << 8 | (__c.z & 0xff) << 16 | __c.w << 24;
  else if (__bytes == 2)
    __c.xy = (uint2)((__c.x & 0xffff) | __c.y << 16, (__c.z & 0xffff) | __c.w << 16);
  return __c;
}

#define __FERMISIM_STORE(geometry, type, data)                                                     \
  __asm__ volatile("sust.b." #geometry type ".zero [%0, {%1, %2, %3, %4}], " data ";" ::"r"(       \
                       (uint)__bits),                                                              \
                   "r"(__place.x), "r"(__place.y), "r"(__place.z), "r"(__place.w), "r"(__pixel.x), \
                   "r"(__pixel.y), "r"(__pixel.z), "r"(__pixel.w)                                  \
                   : "memory")
#define __FERMISIM_WRITE(name, pixel, image, geometry, layered, n)                                 \
  __FERMISIM_IMAGE_FUNCTION void name(__write_only image __image, int##n __at, pixel __colour) {   \
    ulong __bits = __FERMISIM_BITS(__image);                                                       \
    uint __bytes = __FERMISIM_PIXEL_BYTES(__bits);                                                 \
    uint4 __pixel = __fermisim_pixel(__bits, __fermisim_channels(__bits, __colour));               \
    uint4 __place = __fermisim_words(__at, 0);                                                     \
    __place.x *= __bytes;                                                                          \
    __place = __FERMISIM_AT_##geometry(__place);                                                   \
    if (__bytes == 4) __FERMISIM_STORE(geometry, ".b32", "{%5}");                                  \
    else if (__bytes == 16) __FERMISIM_STORE(geometry, ".v4.b32", "{%5, %6, %7, %8}");             \
    else if (__bytes == 8) __FERMISIM_STORE(geometry, ".v2.b32", "{%5, %6}");                      \
    else if (__bytes == 2) __FERMISIM_STORE(geometry, ".b16", "{%5}");                             \
    else __FERMISIM_STORE(geometry, ".b8", "{%5}");                                                \
  }

#define __FERMISIM_QUERY_OF(image, type, name, attribute)                                          \
  __FERMISIM_IMAGE_FUNCTION type name(image __image) {                                             \
    uint __size;                                                                                   \
    __asm__("txq." #attribute ".b32 %0, [%1];" : "=r"(__size) : "r"((uint)__FERMISIM_BITS(__image))); \
    return __size;                                                                                 \
  }
#define __FERMISIM_QUERIES_1d(image)                                                               \
  __FERMISIM_QUERY_OF(image, int, get_image_width, width)                                          \
  __FERMISIM_IMAGE_FUNCTION int get_image_channel_order(image __image) {                           \
    return __FERMISIM_ORDER(__FERMISIM_BITS(__image));                                             \
  }                                                                                                \
  __FERMISIM_IMAGE_FUNCTION int get_image_channel_data_type(image __image) {                       \
    return __FERMISIM_TYPE(__FERMISIM_BITS(__image));                                              \
  }
#define __FERMISIM_QUERIES_2d(image)                                                               \
  __FERMISIM_QUERIES_1d(image) __FERMISIM_QUERY_OF(image, int, get_image_height, height)           \
  __FERMISIM_IMAGE_FUNCTION int2 get_image_dim(image __image) {                                    \
    return (int2)(get_image_width(__image), get_image_height(__image));                            \
  }
#define __FERMISIM_QUERIES_3d(image)                                                               \
  __FERMISIM_QUERIES_1d(image) __FERMISIM_QUERY_OF(image, int, get_image_height, height)           \
  __FERMISIM_QUERY_OF(image, int, get_image_depth, depth)                                          \
  __FERMISIM_IMAGE_FUNCTION int4 get_image_dim(image __image) {                                    \
    return (int4)(get_image_width(__image), get_image_height(__image), get_image_depth(__image), 0); \
  }
#define __FERMISIM_QUERIES_a1d(image) \
  __FERMISIM_QUERIES_1d(image) __FERMISIM_QUERY_OF(image, size_t, get_image_array_size, depth)
#define __FERMISIM_QUERIES_a2d(image) \
  __FERMISIM_QUERIES_2d(image) __FERMISIM_QUERY_OF(image, size_t, get_image_array_size, depth)

#define __FERMISIM_ACCESSES(suffix, pixel, ...)            \
  __FERMISIM_READS(read_image##suffix, pixel, __VA_ARGS__) \
  __FERMISIM_WRITE(write_image##suffix, pixel, __VA_ARGS__)
#define __FERMISIM_IMAGE(image, geometry, ...)                 \
  __FERMISIM_ACCESSES(f, float4, image, geometry, __VA_ARGS__) \
  __FERMISIM_ACCESSES(i, int4, image, geometry, __VA_ARGS__)   \
  __FERMISIM_ACCESSES(ui, uint4, image, geometry, __VA_ARGS__) \
  __FERMISIM_QUERIES_##geometry(__read_only image) __FERMISIM_QUERIES_##geometry(__write_only image)

__FERMISIM_IMAGE(image2d_t, 2d, 0, 2)
__FERMISIM_IMAGE(image3d_t, 3d, 0, 4)
#if __OPENCL_C_VERSION__ >= 120
__FERMISIM_IMAGE(image1d_t, 1d, 0, )
__FERMISIM_IMAGE(image1d_buffer_t, 1d, 0, )
__FERMISIM_IMAGE(image1d_array_t, a1d, 1, 2)
__FERMISIM_IMAGE(image2d_array_t, a2d, 1, 4)
#endif
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */
