/* Copies that the threads of a group make together. */
#pragma once
#pragma GCC system_header

#include "../cooperative_groups.h"

#ifdef __CUDA__
#pragma clang attribute push(__attribute__((nodebug)), apply_to = hasType(functionType))
namespace cooperative_groups {

/* No board here copies in the background, so the threads do it at once. */
template <class _Type>
__FERMISIM_MEMBER void memcpy_async(const thread_group &group, _Type *to, const _Type *from, size_t bytes) {
    const size_t count = bytes / sizeof(_Type);
    for (size_t index = group.thread_rank(); index < count; index += group.size())
        to[index] = from[index];
    if (group.thread_rank() == 0)
        memcpy(to + count, from + count, bytes % sizeof(_Type));
}

template <class _Type>
__FERMISIM_MEMBER void memcpy_async(const thread_group &group, _Type *to, size_t room, const _Type *from,
                                    size_t count) {
    memcpy_async(group, to, from, sizeof(_Type) * (room < count ? room : count));
}

__FERMISIM_MEMBER void wait(const thread_group &group) { group.sync(); }
template <unsigned int> __FERMISIM_MEMBER void wait_prior(const thread_group &group) { group.sync(); }

} // namespace cooperative_groups
#pragma clang attribute pop
#endif
