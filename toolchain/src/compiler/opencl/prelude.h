/* Comes before every file of OpenCL C. Its names are reserved ones, which no `-D` can change. */
#pragma clang system_header

/* From version 21, clang moves a kernel's body to a function that it would not inline. */
#define __kernel __kernel __attribute__((__flatten__))
#define kernel __kernel

/* OpenCL C 1.0 and 1.1 have no `static`. */
#pragma OPENCL EXTENSION cl_clang_storage_class_specifiers : enable
#define __FERMISIM_INLINE __attribute__((__always_inline__, __nodebug__)) static inline
#define __FERMISIM_OVERLOAD __attribute__((__overloadable__))

/* Work-item functions compute in 32 bits, as CUDA's indices do. They are macros so that the
   optimiser knows that from the start, and keeps the arithmetic around them narrow too. */
#define __FERMISIM_ALONG(name, otherwise)                    \
  __FERMISIM_INLINE uint __fermisim_##name(uint __axis) {    \
    return __axis == 0   ? __nvvm_read_ptx_sreg_##name##_x() \
           : __axis == 1 ? __nvvm_read_ptx_sreg_##name##_y() \
           : __axis == 2 ? __nvvm_read_ptx_sreg_##name##_z() \
                         : (otherwise);                      \
  }
__FERMISIM_ALONG(tid, 0)
__FERMISIM_ALONG(ctaid, 0)
__FERMISIM_ALONG(ntid, 1)
__FERMISIM_ALONG(nctaid, 1)

__FERMISIM_INLINE uint __fermisim_global_offset(uint __axis) {
  uint __x, __y, __z;
  __asm__("mov.u32 %0, %%envreg3;" : "=r"(__x));
  __asm__("mov.u32 %0, %%envreg4;" : "=r"(__y));
  __asm__("mov.u32 %0, %%envreg5;" : "=r"(__z));
  return __axis == 0 ? __x : __axis == 1 ? __y : __axis == 2 ? __z : 0;
}

__FERMISIM_INLINE uint __fermisim_global_id(uint __axis) {
  uint __id = __fermisim_ctaid(__axis) * __fermisim_ntid(__axis) + __fermisim_tid(__axis) +
              __fermisim_global_offset(__axis);
  __builtin_assume(__id < 1U << 31);
  return __id;
}

__FERMISIM_INLINE uint __fermisim_global_size(uint __axis) {
  return __fermisim_nctaid(__axis) * __fermisim_ntid(__axis);
}

/* The launch says, unless this is PTX that is launched as CUDA's is. */
__FERMISIM_INLINE uint __fermisim_work_dim(void) {
  uint __given;
  __asm__("mov.u32 %0, %%envreg6;" : "=r"(__given));
  return __given ? __given : __fermisim_global_size(2) > 1 ? 3U : __fermisim_global_size(1) > 1 ? 2U : 1U;
}

#define get_local_id(axis) ((size_t)__fermisim_tid(axis))
#define get_group_id(axis) ((size_t)__fermisim_ctaid(axis))
#define get_local_size(axis) ((size_t)__fermisim_ntid(axis))
#define get_num_groups(axis) ((size_t)__fermisim_nctaid(axis))
#define get_global_id(axis) ((size_t)__fermisim_global_id(axis))
#define get_global_size(axis) ((size_t)__fermisim_global_size(axis))
#define get_global_offset(axis) ((size_t)__fermisim_global_offset(axis))
#define get_work_dim() __fermisim_work_dim()

/* The chips have no engine for asynchronous copies. The work-items share the elements out and copy
   them at once, and waiting is a barrier. These are macros because C++ has no `event_t`. */
__FERMISIM_INLINE uint __fermisim_item(void) {
  return (__fermisim_tid(2) * __fermisim_ntid(1) + __fermisim_tid(1)) * __fermisim_ntid(0) +
         __fermisim_tid(0);
}
__FERMISIM_INLINE uint __fermisim_items(void) {
  return __fermisim_ntid(0) * __fermisim_ntid(1) * __fermisim_ntid(2);
}
__FERMISIM_INLINE __FERMISIM_OVERLOAD size_t __fermisim_step(const __global void *__memory,
                                                             size_t __stride) {
  return __stride;
}
__FERMISIM_INLINE __FERMISIM_OVERLOAD size_t __fermisim_step(const __local void *__memory,
                                                             size_t __stride) {
  return 1;
}
__FERMISIM_INLINE event_t __fermisim_event(event_t __event) { return __event; }

/* clang's own declaration checks the types. */
#define __FERMISIM_COPY(checked, to, from, count, stride, event)                 \
  __extension__({                                                                \
    (void)(__typeof__(checked) *)0;                                              \
    __typeof__(&*(to)) __to = (to);                                              \
    __typeof__(&*(from)) __from = (from);                                        \
    size_t __count = (count), __stride = (stride);                               \
    for (uint __i = __fermisim_item(); __i < __count; __i += __fermisim_items()) \
      __to[__i * __fermisim_step(__to, __stride)] =                              \
          __from[__i * __fermisim_step(__from, __stride)];                       \
    __fermisim_event(event);                                                     \
  })
#define async_work_group_copy(to, from, count, event) \
  __FERMISIM_COPY(async_work_group_copy(to, from, 0, 0), to, from, count, 1, event)
#define async_work_group_strided_copy(to, from, count, stride, event) \
  __FERMISIM_COPY(async_work_group_strided_copy(to, from, 0, 0, 0), to, from, count, stride, event)
#define wait_group_events(count, events) \
  ((void)(count), (void)(events), barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE))

/* `ir/opencl_printf.rs` makes CUDA's of it. */
int __fermisim_printf(__constant const char *, ...) __attribute__((__format__(__printf__, 1, 2)));
#define printf __fermisim_printf

/* clang 14 declares the loads and stores of halves only for devices that compute with them. */
#if __clang_major__ < 15
#define __FERMISIM_HALF_STORES(name, ...)                                                       \
  __FERMISIM_OVERLOAD void name(__VA_ARGS__), name##_rte(__VA_ARGS__), name##_rtz(__VA_ARGS__), \
      name##_rtp(__VA_ARGS__), name##_rtn(__VA_ARGS__);
#ifdef cl_khr_fp64
#define __FERMISIM_IF_DOUBLES(...) __VA_ARGS__
#else
#define __FERMISIM_IF_DOUBLES(...)
#endif
#define __FERMISIM_HALVES_IN(space, load, store, n)                 \
  __FERMISIM_OVERLOAD float##n load##n(size_t, const space half *); \
  __FERMISIM_HALF_STORES(store##n, float##n, size_t, space half *)  \
  __FERMISIM_IF_DOUBLES(__FERMISIM_HALF_STORES(store##n, double##n, size_t, space half *))
#define __FERMISIM_HALVES_BY(load, store, n)                             \
  __FERMISIM_OVERLOAD float##n load##n(size_t, const __constant half *); \
  __FERMISIM_HALVES_IN(__global, load, store, n)                         \
  __FERMISIM_HALVES_IN(__local, load, store, n) __FERMISIM_HALVES_IN(__private, load, store, n)
#define __FERMISIM_HALVES(n)                       \
  __FERMISIM_HALVES_BY(vload_half, vstore_half, n) \
  __FERMISIM_HALVES_BY(vloada_half, vstorea_half, n)
__FERMISIM_HALVES() __FERMISIM_HALVES(2) __FERMISIM_HALVES(3)
__FERMISIM_HALVES(4) __FERMISIM_HALVES(8) __FERMISIM_HALVES(16)
#endif

/* An extension's macro says whether the device has it. Its functions are declared in any case, so
   that a device without them refuses a kernel by the capability that it needs. */
#define __FERMISIM_ATOMICS_ON(type, pointer)                                                \
  __FERMISIM_OVERLOAD type atom_inc(pointer), atom_dec(pointer), atom_add(pointer, type),   \
      atom_sub(pointer, type), atom_xchg(pointer, type), atom_cmpxchg(pointer, type, type), \
      atom_min(pointer, type), atom_max(pointer, type), atom_and(pointer, type),            \
      atom_or(pointer, type), atom_xor(pointer, type);
#define __FERMISIM_ATOMICS(type)                        \
  __FERMISIM_ATOMICS_ON(type, volatile __global type *) \
  __FERMISIM_ATOMICS_ON(type, volatile __local type *)
__FERMISIM_ATOMICS(int)
__FERMISIM_ATOMICS(uint)
__FERMISIM_ATOMICS(long)
__FERMISIM_ATOMICS(ulong)

#if !__FERMISIM_HAS_BYTE_STORES
#undef cl_khr_byte_addressable_store
#endif
#if !__FERMISIM_HAS_GLOBAL_ATOMICS
#undef cl_khr_global_int32_base_atomics
#undef cl_khr_global_int32_extended_atomics
#endif
#if !__FERMISIM_HAS_LOCAL_ATOMICS
#undef cl_khr_local_int32_base_atomics
#undef cl_khr_local_int32_extended_atomics
#endif
#if !__FERMISIM_HAS_INT64_ATOMICS
#undef cl_khr_int64_base_atomics
#undef cl_khr_int64_extended_atomics
#endif

// AMD's name for doubles. This makes it known to clang, which would warn of it.
#ifdef cl_amd_fp64
#pragma OPENCL EXTENSION cl_amd_fp64 : begin
#pragma OPENCL EXTENSION cl_amd_fp64 : end
#endif
