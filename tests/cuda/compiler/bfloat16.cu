// bfloat16 rounds to the nearest, and of two to the even.
#include <cuda_bf16.h>

#include "expect.h"

__global__ void k(float one, __nv_bfloat16 from_host) {
  const float step = 1.f / 128;
  EXPECT(__float2bfloat16(one + step / 2) == 1 && __float2bfloat16(one + 0.51f * step) == 1 + step);
  EXPECT(__bfloat162float(-one - 1.5f * step) == -1 - 2 * step && from_host == 3.140625f);
  EXPECT(isinf(__bfloat162float(3.4e38f * one)) && isnan(__bfloat162float(__int_as_float(~0U))));
  EXPECT(__bfloat1622float2(__floats2bfloat162_rn(one, 2)).y == 2 && sizeof(nv_bfloat162) == 4);
}

int main() {
  k<<<1, 1>>>(1, 3.14159f);
  return report();
}
