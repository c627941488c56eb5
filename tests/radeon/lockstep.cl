// Kernels that are right only if all 64 work-items of a wavefront keep in step.

__kernel void sum(__global int *out) {
  __local volatile int sums[128];
  const int own = get_local_id(0);
  sums[own] = own + 1;
  sums[own + 64] = 0;
  for (int step = 1; step < 64; step *= 2)
    sums[own] += sums[own + step];
  out[get_global_id(0)] = sums[0];
}

// The halves part, wholly or in part, and must have met again before each reads the other's word.
__kernel void swap_after_parting(__global int *out, int boundary) {
  __local volatile int words[64];
  const int own = get_local_id(0);
  if (own < boundary) {
    for (int round = 0; round <= own; round++)
      words[own] = round + 100;
  } else {
    for (int round = 0; round <= 63 - own; round++)
      words[own] = own + 100;
  }
  out[get_global_id(0)] = words[63 - own] + own;
}

__kernel void two_ways(__global float *out, int boundary) {
  float x = out[0];
  if (get_local_id(0) < boundary) {
#pragma unroll
    for (int step = 0; step < 100; step++)
      x = x * x + 1;
  } else {
#pragma unroll
    for (int step = 0; step < 100; step++)
      x = native_rsqrt(x);
  }
  out[1 + get_local_id(0)] = x;
}

// Halves an array in place. It races, and is right if wavefronts leave a barrier in their order.
__kernel void fold(__global int *out) {
  __local int words[512];
  const int own = get_local_id(0);
  words[2 * own] = 2 * own;
  words[2 * own + 1] = 2 * own + 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  words[own] = words[2 * own] + words[2 * own + 1];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = words[own];
}
