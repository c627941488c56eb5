/* Running totals over the threads of a warp's group. */
#pragma once
#pragma GCC system_header

#include "../cooperative_groups.h"

#ifdef __CUDA__
#pragma clang attribute push(__attribute__((nodebug)), apply_to = hasType(functionType))
namespace cooperative_groups {

#define __FERMISIM_COMBINER(name, result)                                                          \
    template <class _Type> struct name {                                                           \
        __FERMISIM_MEMBER _Type operator()(_Type a, _Type b) const { return result; }              \
    };
__FERMISIM_COMBINER(plus, a + b)
__FERMISIM_COMBINER(less, b < a ? b : a)
__FERMISIM_COMBINER(greater, a < b ? b : a)
__FERMISIM_COMBINER(bit_and, a & b)
__FERMISIM_COMBINER(bit_or, a | b)
__FERMISIM_COMBINER(bit_xor, a ^ b)
#undef __FERMISIM_COMBINER

template <class _Group, class _Type, class _Combine = plus<_Type>>
__FERMISIM_MEMBER _Type inclusive_scan(const _Group &group, _Type value, _Combine combine = {}) {
    for (unsigned int by = 1; by < group.size(); by *= 2) {
        const _Type before = group.shfl_up(value, by);
        if (group.thread_rank() >= by)
            value = combine(before, value);
    }
    return value;
}

template <class _Group, class _Type, class _Combine = plus<_Type>>
__FERMISIM_MEMBER _Type exclusive_scan(const _Group &group, _Type value, _Combine combine = {}) {
    const _Type before = group.shfl_up(inclusive_scan(group, value, combine), 1);
    return group.thread_rank() ? before : _Type();
}

} // namespace cooperative_groups
#pragma clang attribute pop
#endif
