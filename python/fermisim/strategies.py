"""Hypothesis strategies for devices and launches, as in the Rust library.

@given(strategies.launches())
def test_giving_up_shared_memory_never_costs_occupancy(launch):
    device, block = launch
    lean = block._replace(shared=0)
    assert occupancy(device, *lean).warps_per_sm >= occupancy(device, *block).warps_per_sm
"""

from hypothesis import strategies as st

from .device import BlockResources, Device, occupancy
from .device import devices as built_in


def boards() -> st.SearchStrategy[Device]:
    """The built-in boards."""
    return st.sampled_from(built_in())


def devices() -> st.SearchStrategy[Device]:
    """The boards, and what-if machines with other register files, shared memory and limits."""
    sizes = st.integers(1, 16).map(lambda pages: 4096 * pages)
    what_if = st.builds(
        Device,
        boards(),
        registers=sizes,
        shared_bytes=sizes,
        max_warps=st.integers(8, 64),
        max_blocks=st.integers(1, 16),
    )
    return boards() | what_if


def blocks(device: Device) -> st.SearchStrategy[BlockResources]:
    """Blocks within each of the limits. Some still don't fit, having too many registers in all."""

    def up_to(least: int, most: int) -> st.SearchStrategy[int]:
        # Half the values are small, as in real kernels, so that every resource can be the limit.
        return st.integers(least, max(least, most // 8)) | st.integers(least, most)

    return st.builds(
        BlockResources,
        up_to(1, device.max_block_threads),
        up_to(1, device.max_thread_registers),
        up_to(0, device.shared_bytes),
    )


def launches() -> st.SearchStrategy[tuple[Device, BlockResources]]:
    """A device, and a block that it can launch."""

    def on(device: Device) -> st.SearchStrategy[tuple[Device, BlockResources]]:
        fitting = blocks(device).filter(lambda it: occupancy(device, *it).blocks_per_sm > 0)
        return st.tuples(st.just(device), fitting)

    return devices().flatmap(on)
