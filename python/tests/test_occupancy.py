import pickle

import pytest
from hypothesis import given, settings

import fermisim
from fermisim import occupancy, strategies

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=50)


def test_the_calculators_answers():
    assert occupancy(device="8800gtx", threads=256, regs=16).blocks_per_sm == 2
    assert occupancy(fermisim.Device("8800gtx", registers=16384), 256, 16).limited_by == ["warps"]
    assert occupancy(cc=1.3, threads=256, regs=20).occupancy == 0.75
    assert "512" in occupancy("gtx280", 1024, 8).reason
    with pytest.raises(fermisim.InputError, match="threads"):
        occupancy("gtx280", -1, 8)


@seeded
@given(strategies.launches())
def test_launches_fit_and_fewer_resources_never_cost_warps(launch):
    device, block = launch
    lean = block._replace(shared=0)
    assert occupancy(device, *lean).warps_per_sm >= occupancy(device, *block).warps_per_sm > 0


@seeded
@given(strategies.devices())
def test_a_device_is_rebuilt_from_its_repr_and_its_pickle(device):
    assert eval(repr(device), {"Device": fermisim.Device}) == device
    assert pickle.loads(pickle.dumps(device)) == device
