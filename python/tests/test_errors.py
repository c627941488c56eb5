import os
import signal
import threading
import time

import numpy as np
import pytest

import fermisim


def test_a_compilers_error_and_warning_name_their_lines(gpu, capfd):
    with pytest.raises(fermisim.CompileError, match="undeclared identifier 'y'") as raised:
        gpu.compile("__global__ void k(int *x) {\n *x = y;\n}")
    assert (raised.value.file, raised.value.line) == ("kernel.cu", 2)
    with pytest.warns(fermisim.SimulationWarning, match="kernel.cu:1"):
        gpu.compile("__global__ void k(int *x) { int unset; *x = unset; }")
    assert capfd.readouterr().err == ""


def test_what_a_device_lacks_is_refused(module):
    with pytest.raises(fermisim.Refused, match="1024 threads"):
        module.kernel("greet")[1, 2048]()
    with pytest.raises(fermisim.InputError, match="did you mean `scale`"):
        module.kernel("scael")
    with pytest.raises(fermisim.InputError, match="gtx280"):
        fermisim.Gpu("gtx28")


def test_the_gpu_runs_again_after_a_fault(gpu, module):
    x = np.ones(4, np.float32)
    with pytest.raises(fermisim.Fault, match="kernel.cu:6"):
        module.kernel("scale")[64, 256](x, 2)
    module.kernel("scale")[1, 4](x, 5)
    assert x.tolist() == [5] * 4
    assert [error.kind for error in gpu.report().errors] == ["fault"]


def test_a_limit_leaves_partial_figures(ptx):
    gpu = fermisim.Gpu(max_cycles=10_000)
    with pytest.raises(fermisim.LimitReached):
        gpu.compile(ptx).kernel("spin")[1, 32](np.zeros(1, np.int32))
    report = gpu.report()
    assert report.partial and report.kernels[0].partial and 10_000 <= report.cycles < 11_000


def test_checkers_warn_and_list_defects(ptx):
    gpu = fermisim.Gpu(check=["memory", "race"])
    module = gpu.compile(ptx)
    module.kernel("scale")[1, 4](np.ones(4, np.float32), 2)
    assert gpu.report().defects == []
    with pytest.warns(fermisim.SimulationWarning) as warned:
        module.kernel("race")[2, 1](np.zeros(1, np.int32))
        module.kernel("scale")[1, 4](gpu.device_array(4, np.float32), 2)
        gpu.synchronize()
    assert [defect.line for defect in gpu.report().defects] == [16, 6]
    assert warned[0].filename == __file__


def test_ctrl_c_stops_a_kernel_while_another_thread_runs(gpu, module):
    # The timer's thread gets to send the signal only if simulating has released the lock.
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        module.kernel("spin")[1, 32](np.zeros(1, np.int32))
    x = np.ones(4, np.float32)
    module.kernel("scale")[1, 4](x, 5)
    assert x.tolist() == [5] * 4


def test_ctrl_c_ends_a_program():
    source = """#include <stdio.h>
        #include <unistd.h>
        int main() {
            FILE *file = fopen("new", "w");
            fprintf(file, "%d", getpid());
            fclose(file);
            rename("new", "pid");
            pause();
        }"""

    def interrupt():
        while not os.path.exists("pid"):
            time.sleep(0.01)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        fermisim.exec(source=source)
    status = f"/proc/{open('pid').read()}/status"
    assert not os.path.exists(status) or "zombie" in open(status).read()
