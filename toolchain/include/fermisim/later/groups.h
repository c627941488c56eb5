/* The groups of <cooperative_groups.h>. */
#ifndef __FERMISIM_LATER_GROUPS_H__
#define __FERMISIM_LATER_GROUPS_H__
#pragma clang system_header

namespace cooperative_groups {

#define __FERMISIM_MEMBER __device__ __forceinline__

namespace details {
__FERMISIM_MEMBER unsigned int lane() { return __nvvm_read_ptx_sreg_laneid(); }
__FERMISIM_MEMBER unsigned int lanes_below(unsigned int lane) { return (1u << lane) - 1; }
__FERMISIM_MEMBER unsigned long long volume(dim3 extent) {
    return 1ull * extent.x * extent.y * extent.z;
}
__FERMISIM_MEMBER unsigned long long rank(dim3 index, dim3 extent) {
    return (1ull * index.z * extent.y + index.y) * extent.x + index.x;
}

/* The lane of the nth bit that is set in `mask`, counted from 0. */
__FERMISIM_MEMBER unsigned int nth_lane(unsigned int mask, unsigned int n) {
    unsigned int lane = 0;
#pragma unroll
    for (unsigned int step = 16; step > 0; step /= 2)
        lane += __popc(mask & lanes_below(lane + step)) <= n ? step : 0;
    return lane;
}

/* A cooperative launch passes the address of two words, and the second counts arrivals. */
__FERMISIM_MEMBER unsigned int *grid_barrier() {
    unsigned int high, low;
    __asm__("mov.u32 %0, %%envreg1; mov.u32 %1, %%envreg2;" : "=r"(high), "=r"(low));
    return reinterpret_cast<unsigned int *>(1ull * high << 32 | low);
}

__FERMISIM_MEMBER void sync_grid() {
    unsigned int *const words = grid_barrier();
    if (!words)
        __trap();
    __syncthreads();
    if (rank(threadIdx, blockDim) == 0) {
        /* The arrivals add up to the top bit, so the last one flips that and leaves the rest zero. */
        const unsigned int flip = 1u << 31, others = volume(gridDim) - 1;
        __threadfence();
        const unsigned int before = atomicAdd(&words[1], rank(blockIdx, gridDim) ? 1 : flip - others);
        while (!((before ^ *static_cast<volatile unsigned int *>(&words[1])) & flip)) {}
        __threadfence();
    }
    __syncthreads();
}
} // namespace details

/* Any group, for a function that need not know which kind. */
class thread_group {
  public:
    __FERMISIM_MEMBER void sync() const {
        if (kind == Grid)
            details::sync_grid();
        else if (kind == Block)
            __syncthreads();
        else
            __syncwarp(mask);
    }
    __FERMISIM_MEMBER unsigned long long thread_rank() const {
        if (kind == Lanes)
            return __popc(mask & details::lanes_below(details::lane()));
        const unsigned long long block = kind == Grid ? details::rank(blockIdx, gridDim) : 0;
        return block * details::volume(blockDim) + details::rank(threadIdx, blockDim);
    }
    __FERMISIM_MEMBER unsigned long long num_threads() const {
        if (kind == Lanes)
            return __popc(mask);
        return (kind == Grid ? details::volume(gridDim) : 1) * details::volume(blockDim);
    }
    __FERMISIM_MEMBER unsigned long long size() const { return num_threads(); }

    /* The lanes of this warp that are in it. */
    __FERMISIM_MEMBER unsigned int get_mask() const { return mask; }

  protected:
    enum Kind { Grid, Block, Lanes };
    __FERMISIM_MEMBER thread_group(Kind kind, unsigned int mask = ~0u) : kind(kind), mask(mask) {}

    Kind kind;
    unsigned int mask;
};

class thread_block : public thread_group {
  public:
    __FERMISIM_MEMBER thread_block() : thread_group(Block) {}
    __FERMISIM_DEVICE void sync() { __syncthreads(); }
    __FERMISIM_DEVICE unsigned int thread_rank() { return details::rank(threadIdx, blockDim); }
    __FERMISIM_DEVICE unsigned int num_threads() { return details::volume(blockDim); }
    __FERMISIM_DEVICE unsigned int size() { return num_threads(); }
    __FERMISIM_DEVICE dim3 group_index() { return blockIdx; }
    __FERMISIM_DEVICE dim3 thread_index() { return threadIdx; }
    __FERMISIM_DEVICE dim3 dim_threads() { return blockDim; }
    __FERMISIM_DEVICE dim3 group_dim() { return blockDim; }
};

class grid_group : public thread_group {
  public:
    __FERMISIM_MEMBER grid_group() : thread_group(Grid) {}
    __FERMISIM_DEVICE bool is_valid() { return details::grid_barrier(); }
    __FERMISIM_DEVICE unsigned long long block_rank() { return details::rank(blockIdx, gridDim); }
    __FERMISIM_DEVICE unsigned long long num_blocks() { return details::volume(gridDim); }
    __FERMISIM_DEVICE dim3 block_index() { return blockIdx; }
    __FERMISIM_DEVICE dim3 dim_blocks() { return gridDim; }
    __FERMISIM_DEVICE dim3 group_dim() { return gridDim; }
};

/* Any lanes of one warp. */
class coalesced_group : public thread_group {
  public:
    __FERMISIM_MEMBER explicit coalesced_group(unsigned int mask, unsigned int part = 0,
                                               unsigned int parts = 1)
        : thread_group(Lanes, mask), part(part), parts(parts) {}

    __FERMISIM_MEMBER unsigned int thread_rank() const { return thread_group::thread_rank(); }
    __FERMISIM_MEMBER unsigned int num_threads() const { return __popc(mask); }
    __FERMISIM_MEMBER unsigned int size() const { return num_threads(); }
    __FERMISIM_MEMBER unsigned int meta_group_rank() const { return part; }
    __FERMISIM_MEMBER unsigned int meta_group_size() const { return parts; }

    template <class _Type> __FERMISIM_MEMBER _Type shfl(_Type value, unsigned int rank) const {
        const int lane = details::nth_lane(mask, rank < size() ? rank : rank % size());
        return __fermisim::shuffle<__fermisim::FromLane>(mask, value, lane, 32);
    }
    template <class _Type> __FERMISIM_MEMBER _Type shfl_up(_Type value, unsigned int by) const {
        return shfl(value, thread_rank() - (by <= thread_rank() ? by : 0));
    }
    template <class _Type> __FERMISIM_MEMBER _Type shfl_down(_Type value, unsigned int by) const {
        return shfl(value, thread_rank() + (by < size() - thread_rank() ? by : 0));
    }

    __FERMISIM_MEMBER int any(int holds) const { return __any_sync(mask, holds); }
    __FERMISIM_MEMBER int all(int holds) const { return __all_sync(mask, holds); }
    __FERMISIM_MEMBER unsigned int ballot(int holds) const {
        return ranks_of(__ballot_sync(mask, holds));
    }
    template <class _Type> __FERMISIM_MEMBER unsigned int match_any(_Type value) const {
        return ranks_of(__fermisim::match_any(mask, value));
    }
    template <class _Type> __FERMISIM_MEMBER unsigned int match_all(_Type value, int &all_match) const {
        const unsigned int lanes = __fermisim::match_all(mask, value);
        all_match = lanes != 0;
        return ranks_of(lanes);
    }

  private:
    /* A mask of lanes as a mask of ranks. */
    __FERMISIM_MEMBER unsigned int ranks_of(unsigned int lanes) const {
        const unsigned int first = __ffs(mask) - 1, from_first = mask >> first;
        if ((from_first & (from_first + 1)) == 0)
            return lanes >> first;
        unsigned int ranks = 0;
        for (unsigned int left = mask, bit = 1; left; left &= left - 1, bit *= 2)
            ranks |= lanes & left & -left ? bit : 0;
        return ranks;
    }

    unsigned int part, parts;
};

template <unsigned int _Size, class _Parent = void> class thread_block_tile;

/* So many neighbouring lanes. */
template <unsigned int _Size> class thread_block_tile<_Size, void> : public coalesced_group {
    static_assert(_Size > 0 && 32 % _Size == 0, "a tile has 1, 2, 4, 8, 16 or 32 threads");

  public:
    __FERMISIM_MEMBER thread_block_tile(unsigned int part, unsigned int parts)
        : coalesced_group(~0u >> (32 - _Size) << (details::lane() & -_Size), part, parts) {}

    __FERMISIM_DEVICE unsigned int thread_rank() { return thread_block::thread_rank() % _Size; }
    __FERMISIM_DEVICE constexpr unsigned int num_threads() { return _Size; }
    __FERMISIM_DEVICE constexpr unsigned int size() { return _Size; }

#define __FERMISIM_TILE_SHUFFLE(name, Mode)                                                        \
    template <class _Type> __FERMISIM_MEMBER _Type name(_Type value, int by) const {               \
        return __fermisim::shuffle<__fermisim::Mode>(mask, value, by, _Size);                      \
    }
    __FERMISIM_TILE_SHUFFLE(shfl, FromLane)
    __FERMISIM_TILE_SHUFFLE(shfl_up, FromBelow)
    __FERMISIM_TILE_SHUFFLE(shfl_down, FromAbove)
    __FERMISIM_TILE_SHUFFLE(shfl_xor, FromPartner)
#undef __FERMISIM_TILE_SHUFFLE
};

template <unsigned int _Size, class _Parent>
class thread_block_tile : public thread_block_tile<_Size, void> {
    using thread_block_tile<_Size, void>::thread_block_tile;
};

__FERMISIM_MEMBER thread_block this_thread_block() { return {}; }
__FERMISIM_MEMBER grid_group this_grid() { return {}; }
__FERMISIM_MEMBER coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

template <unsigned int _Size, class _Parent>
__FERMISIM_MEMBER thread_block_tile<_Size, _Parent> tiled_partition(const _Parent &parent) {
    const unsigned int rank = parent.thread_rank(), threads = parent.size();
    return {rank / _Size, (threads + _Size - 1) / _Size};
}

__FERMISIM_MEMBER thread_block_tile<1> this_thread() { return tiled_partition<1>(thread_block()); }

__FERMISIM_MEMBER coalesced_group tiled_partition(const thread_group &parent, unsigned int size) {
    if (size == 0 || 32 % size != 0)
        __trap();
    const unsigned int lanes = parent.get_mask(), rank = parent.thread_rank();
    const unsigned int first = rank % 32 & -size, left = parent.size() - (rank & -size);
    const unsigned int last = first + (left < size ? left : size) - 1;
    const unsigned int between = ~0u >> (31 - details::nth_lane(lanes, last)) &
                                 ~details::lanes_below(details::nth_lane(lanes, first));
    return coalesced_group(lanes & between, rank / size, (parent.size() + size - 1) / size);
}

template <class _Label>
__FERMISIM_MEMBER coalesced_group labeled_partition(const coalesced_group &parent, _Label label) {
    const unsigned int alike = __fermisim::match_any(parent.get_mask(), (unsigned long long)label);
    const unsigned int leader = __ffs(alike) - 1;
    const unsigned int leaders = __ballot_sync(parent.get_mask(), details::lane() == leader);
    return coalesced_group(alike, __popc(leaders & details::lanes_below(leader)), __popc(leaders));
}

__FERMISIM_MEMBER coalesced_group binary_partition(const coalesced_group &parent, bool side) {
    const unsigned int lanes = parent.get_mask(), set = __ballot_sync(lanes, side);
    const bool is_split = set != 0 && set != lanes;
    return coalesced_group(side ? set : lanes & ~set, is_split && side, 1 + is_split);
}

template <class _Group> __FERMISIM_MEMBER void sync(const _Group &group) { group.sync(); }
template <class _Group> __FERMISIM_MEMBER void synchronize(const _Group &group) { group.sync(); }
template <class _Group> __FERMISIM_MEMBER auto thread_rank(const _Group &group) {
    return group.thread_rank();
}
template <class _Group> __FERMISIM_MEMBER auto group_size(const _Group &group) { return group.size(); }

template <class _Function, class... _Arguments>
__FERMISIM_MEMBER void invoke_one(const thread_group &group, _Function &&function,
                                  _Arguments &&...arguments) {
    if (group.thread_rank() == 0)
        function(static_cast<_Arguments &&>(arguments)...);
}

} // namespace cooperative_groups

#endif
