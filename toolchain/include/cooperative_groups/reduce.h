/* One value from all the threads of a warp's group. Each of them gets it. */
#pragma once
#pragma GCC system_header

#include "scan.h"

#ifdef __CUDA__
#pragma clang attribute push(__attribute__((nodebug)), apply_to = hasType(functionType))
namespace cooperative_groups {

template <unsigned int _Size, class _Parent, class _Type, class _Combine>
__FERMISIM_MEMBER _Type reduce(const thread_block_tile<_Size, _Parent> &tile, _Type value, _Combine combine) {
#pragma unroll
    for (unsigned int by = _Size / 2; by > 0; by /= 2)
        value = combine(value, tile.shfl_xor(value, by));
    return value;
}

template <class _Type, class _Combine>
__FERMISIM_MEMBER _Type reduce(const coalesced_group &group, _Type value, _Combine combine) {
    return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
}

} // namespace cooperative_groups
#pragma clang attribute pop
#endif
