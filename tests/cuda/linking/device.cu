// Device code alone. No host code refers to this file, so only linking its device code can take
// it out of a library.
#include "shared.h"

__device__ int weighted(int index) { return tables::weights[index] * 10; }
__device__ Pair doubled(Pair pair) { return {char(pair.tag + 1), pair.value * 2}; }
extern "C" __device__ int negated(int value) { return -value; }
__device__ Square::Square() : sides(4) {}
__device__ int Square::corners() const { return sides; }

__device__ int rotated(int value) {
    extern __shared__ int ring[];
    ring[threadIdx.x] = value;
    __syncthreads();
    return ring[(threadIdx.x + 1) % blockDim.x];
}
