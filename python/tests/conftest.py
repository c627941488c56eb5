import pytest

import fermisim

KERNELS = """
__constant__ float weights[4];
struct Affine { float times; int plus; };

__global__ void scale(float *x, float factor) {
    x[blockIdx.x * blockDim.x + threadIdx.x] *= factor;
}
extern "C" __global__ void add(const int *a, const int *b, int *sum) {
    sum[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
}
__global__ void weigh(float *x, Affine by) {
    x[threadIdx.x] = weights[threadIdx.x] * by.times + by.plus;
}
__global__ void spin(volatile int *flag) { while (*flag == 0) {} }
__global__ void greet() { printf("hello from %d\\n", threadIdx.x); }
__global__ void race(int *x) { *x = threadIdx.x + blockIdx.x; }
"""


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def ptx():
    return fermisim.Gpu().compile(KERNELS).ptx


@pytest.fixture
def gpu():
    return fermisim.Gpu("gtx480")


@pytest.fixture
def module(gpu, ptx):
    return gpu.compile(ptx)
