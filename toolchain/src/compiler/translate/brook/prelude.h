/* What a kernel of Brook+ can call beyond OpenCL C, and what its translation needs. */
/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses) */
#define __BROOK static inline __attribute__((overloadable, always_inline, nodebug))

/* A place or a stream's extents are x, y and z, of which x changes fastest in memory. */
__BROOK int __brook_index(int4 shape, int4 at) { return (at.z * shape.y + at.y) * shape.x + at.x; }

/* The place in a stream of this shape that serves the place `at` of the domain. */
__BROOK int4 __brook_resize(int4 at, int4 domain, int4 shape) {
  return convert_int4((2 * convert_long4(at) + 1) * convert_long4(shape) / (2 * convert_long4(domain)));
}

/* A gather beyond the edge takes the edge's element, as the texture that it was did. One index alone
   goes through all the rows. */
__BROOK int __brook_gather(int4 shape, int x) { return clamp(x, 0, shape.x * shape.y * shape.z - 1); }
__BROOK int __brook_gather(int4 shape, int4 at) { return __brook_index(shape, clamp(at, (int4)0, shape - 1)); }
__BROOK int __brook_scatter(int4 shape, int x) { return x; }
__BROOK int __brook_scatter(int4 shape, int4 at) { return __brook_index(shape, at); }

#define __BROOK_PLACES(type)                                                                       \
  __BROOK int __brook_place(type at) { return (int)at; }                                           \
  __BROOK int4 __brook_place(type##2 at) { return (int4)(convert_int2(at), 0, 0); }                \
  __BROOK int4 __brook_place(type##3 at) { return (int4)(convert_int3(at), 0); }                   \
  __BROOK int4 __brook_place(type##4 at) { return (int4)(convert_int3(at.xyz), 0); }

/* OpenCL C has no cast from one vector to another. */
#define __BROOK_CAST(to, from, n)                                                                  \
  __BROOK to##n __brook_to_##to##n(from##n value) { return convert_##to##n(value); }               \
  __BROOK to##n __brook_to_##to##n(from value) { return (to)value; }
#define __BROOK_CASTS(to, from)                                                                    \
  __BROOK_CAST(to, from, 2) __BROOK_CAST(to, from, 3) __BROOK_CAST(to, from, 4)                    \
  __BROOK to __brook_to_##to(from value) { return (to)value; }                                     \
  __BROOK to __brook_to_##to(from##4 value) { return (to)value.x; }                                \
  __BROOK to##2 __brook_to_##to##2(from##3 value) { return convert_##to##2(value.xy); }            \
  __BROOK to##2 __brook_to_##to##2(from##4 value) { return convert_##to##2(value.xy); }            \
  __BROOK to##3 __brook_to_##to##3(from##4 value) { return convert_##to##3(value.xyz); }

#define __BROOK_FUNCTIONS(type)                                                                    \
  __BROOK type __brook_abs(type x) { return fabs(x); }                                             \
  __BROOK type frac(type x) { return x - floor(x); }
#define __BROOK_INTEGER_FUNCTIONS(type) __BROOK type __brook_abs(type x) { return max(x, -x); }
#define __BROOK_WIDTHS(define, type) define(type) define(type##2) define(type##3) define(type##4)

#ifdef cl_khr_fp64
#define __BROOK_WITH_DOUBLES(...) __VA_ARGS__
#else
#define __BROOK_WITH_DOUBLES(...)
#endif
#define __BROOK_CASTS_TO(to)                                                                       \
  __BROOK_CASTS(to, float) __BROOK_CASTS(to, int) __BROOK_CASTS(to, uint) __BROOK_CASTS(to, short) \
  __BROOK_CASTS(to, ushort) __BROOK_CASTS(to, char) __BROOK_CASTS(to, uchar)                       \
  __BROOK_WITH_DOUBLES(__BROOK_CASTS(to, double))

__BROOK_PLACES(int)
__BROOK_PLACES(uint)
__BROOK_PLACES(float)
__BROOK_WIDTHS(__BROOK_FUNCTIONS, float)
__BROOK_WITH_DOUBLES(__BROOK_WIDTHS(__BROOK_FUNCTIONS, double))
__BROOK_WIDTHS(__BROOK_INTEGER_FUNCTIONS, int)

#undef abs
#define abs __brook_abs
#define lerp mix
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */
