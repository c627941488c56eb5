// Uses device functions, variables and kernels of the other files.
#include "shared.h"

static __device__ int secret;
static __global__ void keep_secret() {
    secret = 11;
    printf("main ");
}

__global__ void use_all() {
    extern __shared__ int ring[];
    const int neighbour = rotated(int(threadIdx.x) * 3);
    if (threadIdx.x != 0) return;
    const Pair pair = doubled({'a', 1.25});
    const Square square;
    const Shape *volatile shape = &square;
    printf("%d %c %.1f %d %d %d %d ", weighted(2), pair.tag, pair.value, chosen(counter), shape->corners(),
           neighbour, ring[63]);
}

int main() {
    const int weights[4] = {5, 6, 7, 8};
    int counted = 0, sum = 0, own = 0;
    cudaMemcpyToSymbol(tables::weights, weights, sizeof weights);
    count<<<1, 1>>>(5);
    use_all<<<1, 64, 64 * sizeof(int)>>>();
    keep_secret<<<1, 1>>>();
    add_to_total<<<1, 1>>>(20);
    const int others = other_files_secret();
    cudaMemcpyFromSymbol(&own, secret, sizeof own);
    cudaMemcpyFromSymbol(&sum, total<int>, sizeof sum);
    printf("%d %d %d ", own, others, sum);

    cudaDeviceReset();
    count<<<1, 1>>>(1);
    cudaMemcpyFromSymbol(&counted, counter, sizeof counted);
    printf("%d\n", counted);
    return cudaGetLastError();
}
