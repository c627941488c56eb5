// What `fermisim doctor` builds and runs: a kernel, and host code that uses the C++ library.
#include <vector>

__global__ void square(int *values) { values[threadIdx.x] = threadIdx.x * threadIdx.x; }

int main() {
    std::vector<int> values(32);
    const size_t bytes = values.size() * sizeof(int);
    int *on_device = nullptr;
    cudaMalloc(&on_device, bytes);
    square<<<1, 32>>>(on_device);
    cudaMemcpy(values.data(), on_device, bytes, cudaMemcpyDeviceToHost);
    return values[31] == 31 * 31 ? 0 : 1;
}
