// The variables, and things with the same names as main.cu's own.
#include "shared.h"

__constant__ int tables::weights[4] = {1, 2, 3, 4};
__device__ int counter = 100;
__device__ int (*chosen)(int) = negated;

static __device__ int secret;
static __global__ void keep_secret() {
    secret = 22;
    printf("other ");
}

__global__ void count(int by) { counter += by; }

int other_files_secret() {
    int value = 0;
    keep_secret<<<1, 1>>>();
    add_to_total<<<1, 1>>>(10);
    cudaMemcpyFromSymbol(&value, secret, sizeof value);
    return value;
}
