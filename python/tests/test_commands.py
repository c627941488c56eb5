import json
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

import fermisim

DOCS = Path(__file__).parents[2] / "docs"
COMMAND = Path(sys.executable).with_name("fermisim")
PROGRAM = """#include <cstdio>
#include <cstdlib>
__global__ void fill(int *x) { x[blockIdx.x * BLOCK + threadIdx.x] = 7; }
int main(int, char **argv) {
    int n = atoi(argv[1]), *x, last;
    cudaMalloc(&x, 4 * n);
    fill<<<n / BLOCK, BLOCK>>>(x);
    cudaMemcpy(&last, x + n - 1, 4, cudaMemcpyDeviceToHost);
    cudaFree(x);
    printf("%d %c\\n", last, getchar());
    return 3 * (last != 7);
}
"""


def test_an_example_gives_what_the_command_does():
    command = [COMMAND, "run", "vote", "-d", "gtx280", "--set", "sms=4", "--json"]
    printed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    report = fermisim.run("vote", fermisim.Device("gtx280", sms=4))
    assert report.kernels == printed["kernels"] and report.checks[0].passed
    assert "<iframe" in report._repr_html_() and report.series()


def test_failures_are_exceptions_with_the_results_so_far():
    with pytest.raises(fermisim.InputError, match="did you mean `saxpy`"):
        fermisim.run("saxpi")
    with pytest.raises(fermisim.Refused):
        fermisim.run("vote", "8800gtx")
    with pytest.raises(fermisim.LimitReached) as raised:
        fermisim.run("matmul", max_instructions=10_000)
    assert raised.value.report.partial
    with pytest.raises(fermisim.CompileError, match="BLOCK") as raised:
        fermisim.exec(source=PROGRAM)
    assert (raised.value.file, raised.value.line) == ("program.cu", 3)


def test_a_program_has_its_arguments_input_and_output():
    report = fermisim.exec(source=PROGRAM, args=[256], stdin="!", defines={"BLOCK": 64})
    assert (report.stdout, report.stderr, report.exit_code) == ("7 !\n", "", 0)
    assert report.kernels[0].grid == [4, 1, 1]


def test_a_program_from_cc_starts_the_installed_command():
    Path("p.cu").write_text(PROGRAM)
    for command in [[COMMAND], [sys.executable, "-m", "fermisim"]]:
        subprocess.run([*command, "cc", "-DBLOCK=32", "p.cu", "-o", "p"], check=True)
        run = subprocess.run(["./p", "64"], input=b"?", capture_output=True, check=True, env={})
        assert run.stdout == b"7 ?\n"


@pytest.mark.parametrize("output", [None, "rows.csv"])
def test_a_sweep_gives_rows_for_pandas(output):
    Path("p.cu").write_text(PROGRAM)
    axes = {"defines": {"BLOCK": [64, 1024]}, "set": {"sms": range(1, 3)}}
    with pytest.warns(fermisim.SimulationWarning, match="1 to 512 threads"):
        rows = fermisim.sweep("p.cu", "gtx280", args=[2048], output=output, plot="p.svg", **axes)
    frame = pd.DataFrame(rows)
    assert frame.status.tolist() == ["ok", "refused"] * 2
    assert frame[frame.BLOCK == 64]["counters.blocks"].tolist() == [32, 32]
    assert "BLOCK" in Path("p.svg").read_text()


def test_the_notebook_runs():
    notebook = nbformat.read(DOCS / "lessons" / "notebook.ipynb", 4)
    NotebookClient(notebook).execute()
    printed, shown = notebook.cells[-1].outputs
    assert printed.text == "row 3 sums to 3072\n"
    assert "uncoalesced" in shown.data["text/html"]


def code_of(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.DOTALL))


def test_the_manuals_examples_run(capsys):
    Path("program.cu").write_text("#ifndef BLOCK\n#define BLOCK 64\n#endif\n" + PROGRAM)
    exec(code_of("python.md"), {})
    assert "scale <<<4, 256>>>" in capsys.readouterr().out


def test_the_manuals_grader_tells_submissions_apart():
    good = """__global__ void transpose(const float *in, float *out, int n) {
        __shared__ float tile[16][17];
        int x = threadIdx.x, y = threadIdx.y, left = 16 * blockIdx.x, top = 16 * blockIdx.y;
        tile[y][x] = in[(top + y) * n + left + x];
        __syncthreads();
        out[(left + y) * n + top + x] = tile[x][y];
    }"""
    changes = {
        "right": ("", ""),
        "wrong values": ("= tile[x][y]", "= tile[y][x]"),
        "a defect": ("__syncthreads();", "__threadfence_block();"),
        "too slow": ("[16][17]", "[16][256]"),
        "expected": ("int x", "in x"),
        "limit": ("__syncthreads();", "while (*(volatile float *)in < 9) {}"),
    }
    Path("reference.cu").write_text(good)
    for number, change in enumerate(changes.values()):
        Path(f"{number}.cu").write_text(good.replace(*change))
    versions = fermisim.Gpu()
    versions.compile(good)
    pinned = f"TOOLS = {versions.report().versions}"
    Path("grade.py").write_text(re.sub("TOOLS = .*", pinned, code_of("grading.md")))
    command = [sys.executable, "grade.py", *(f"{number}.cu" for number in range(len(changes)))]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert all(verdict in line for verdict, line in zip(changes, lines, strict=True)), lines
