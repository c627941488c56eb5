// Forty years of monthly interest and payments, for each account.

__kernel void one(__global const float *before, float rate, __global float *after) {
  float balance = before[get_global_id(0)];
  for (int year = 0; year < 40; year++)
    for (int month = 0; month < 12; month++) balance = balance * rate + 1.0f;
  after[get_global_id(0)] = balance;
}

__kernel void four(__global const float4 *before, float rate, __global float4 *after) {
  float4 balance = before[get_global_id(0)];
  for (int year = 0; year < 40; year++)
    for (int month = 0; month < 12; month++) balance = balance * rate + 1.0f;
  after[get_global_id(0)] = balance;
}
