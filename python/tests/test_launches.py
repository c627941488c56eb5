import gc
import json

import numpy as np
import pandas as pd
import pytest

import fermisim


def floats(count):
    return np.arange(count, dtype=np.float32)


def test_arrays_are_copied_in_and_back_and_reported(gpu, module):
    x = floats(512)
    module.kernel("scale")[2, 256](x, 3)
    assert (x == 3 * floats(512)).all()
    report = gpu.report()
    (launch,) = report.kernels
    assert (launch.display_name, launch.grid) == ("scale", [2, 1, 1])
    assert report.cycles == launch.cycles > 0
    assert [copy.bytes for copy in report.copies] == [2048, 2048]
    assert report.versions.fermisim == fermisim.__version__ and report.versions.clang
    frame = pd.DataFrame(report.records())
    assert frame["counters.global_loads"].tolist() == [16]
    assert pd.DataFrame(report.series()).warp_instructions.sum() == launch.warp_instructions
    assert "scale <<<2, 256>>>" in str(report)
    report.save("r.json")
    assert json.load(open("r.json")) == report.to_dict()


def test_the_page_has_the_source_and_no_temporary_name(gpu):
    source = "__global__ void k(int *x) {\n *x = 1; /* </iframe> */\n}"
    module = gpu.compile(source)
    module.kernel("k")[1, 1](np.zeros(1, np.int32))
    page = gpu.report()._repr_html_()
    assert "*x = 1;" in page and "kernel.cu:2" in page and page.count("</iframe>") == 1
    assert module.ptx == fermisim.Gpu().compile(source).ptx


def test_views_of_any_layout_get_their_own_values_back(module):
    matrix = floats(64).reshape(8, 8)
    module.kernel("scale")[1, 16](matrix[:, ::2].T[:2], 2.0)
    expected = floats(64).reshape(8, 8)
    expected[:, [0, 2]] *= 2
    assert (matrix == expected).all()


def test_one_array_given_twice_is_one_buffer_and_an_overlap_is_refused(gpu, module):
    add, a = module.kernel("add"), np.arange(8, dtype=np.int32)
    add[1, 8](a, a[:], a)
    assert a.tolist() == list(range(0, 16, 2))
    with pytest.raises(fermisim.InputError, match="overlaps"):
        add[1, 4](a[:4], a[:4], a[2:6])
    on_device = gpu.to_device(a)
    add[1, 2](on_device[:2], on_device[2:], on_device[-2:])
    assert np.asarray(on_device).tolist() == [0, 2, 4, 6, 8, 10, 4, 8]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ((np.zeros(4), 1.0), "`x` of kernel `scale` points to `float32`, and the array holds"),
        ((np.zeros(4, np.int32), 1.0), "holds `int32`"),
        ((np.zeros(4, ">f4"), 1.0), "cannot read"),
        ((floats(4), floats(4)), "`factor` of kernel `scale` is not a pointer"),
        (([1.0], 1.0), "cannot be a `list`"),
        ((floats(4),), "takes 2 arguments"),
        ((floats(4), 2**200), "out of range"),
    ],
)
def test_wrong_arguments_are_named(module, args, message):
    with pytest.raises(fermisim.InputError, match=message):
        module.kernel("scale")[1, 4](*args)


def test_constants_and_structures(module):
    module.symbol("weights", np.float32).copy_to_device([1, 2, 3, 4])
    x, by = floats(4), np.array([(2.0, 10)], "f4,i4")[0]
    module.kernel("weigh")[1, 4](x, by)
    assert x.tolist() == [12, 14, 16, 18]


def test_opencl_is_told_from_its_text(gpu):
    source = """kernel void reverse(global int *x, local int *tile) {
        int i = get_local_id(0);
        tile[i] = x[i] + OFFSET * get_work_dim();
        barrier(CLK_LOCAL_MEM_FENCE);
        x[i] = tile[3 - i];
    }"""
    x = np.arange(4, dtype=np.int32)
    gpu.compile(source, defines={"OFFSET": 10}).kernel("reverse")[(1, 1), (4, 1)](x, 16)
    assert x.tolist() == [23, 22, 21, 20]


def test_streams_overlap_copies_with_kernels(ptx):
    def time_us(streams):
        gpu = fermisim.Gpu("c2050")
        scale, queues = gpu.compile(ptx).kernel("scale"), [gpu.stream() for _ in range(streams)]
        start, results = gpu.event(), []
        for part in range(4):
            stream = queues[part % streams]
            x = gpu.to_device(floats(65536), stream)
            scale[256, 256, stream](x, part)
            results.append(x.copy_to_host(stream=stream))
        elapsed = start.elapsed_time(gpu.event())
        assert all((result == part * floats(65536)).all() for part, result in enumerate(results))
        return 1000 * elapsed

    assert 100 < time_us(4) < 0.9 * time_us(1)


def test_a_stream_waits_for_an_event(gpu, module):
    first, second, x = gpu.stream(), gpu.stream(), gpu.to_device(floats(65536))
    module.kernel("scale")[256, 256, first](x, 2)
    second.wait(first.event())
    module.kernel("scale")[256, 256, second](x, 3)
    one, two = gpu.report().kernels
    assert two.start_us >= one.end_us and x.copy_to_host()[1] == 6


def test_memory_is_freed_with_its_array():
    gpu = fermisim.Gpu(fermisim.Device("gtx480", memory_mib=8))
    kept = gpu.device_array(2**20, np.float32)
    with pytest.raises(fermisim.Error, match="memory"):
        gpu.device_array(3 * 2**19, np.float32)
    del kept
    gc.collect()
    assert gpu.device_array(3 * 2**19, np.float32).nbytes == 6 * 2**20


def test_kernels_print_where_python_does(gpu, module, capsys):
    module.kernel("greet")[1, 2]()
    gpu.synchronize()
    assert capsys.readouterr().out == "hello from 0\nhello from 1\n"


def test_a_recording_replays_with_the_same_cycles(ptx):
    for _ in range(2):
        with fermisim.Gpu("gtx480", record="run.trace") as gpu:
            gpu.compile(ptx).kernel("scale")[8, 256](floats(2048), 2)
        assert fermisim.replay("run.trace", "gtx480").cycles == gpu.report().cycles
