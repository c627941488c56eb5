/* What the threads of a cooperative group compute together. */
#ifndef __FERMISIM_GROUPS_ALGORITHMS_H__
#define __FERMISIM_GROUPS_ALGORITHMS_H__
#pragma clang system_header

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

template <class _Function, class... _Arguments>
__FERMISIM_MEMBER void invoke_one(const thread_group &group, _Function &&function,
                                  _Arguments &&...arguments) {
    if (group.thread_rank() == 0)
        function(static_cast<_Arguments &&>(arguments)...);
}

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

#endif
