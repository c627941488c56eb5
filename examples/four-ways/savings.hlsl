// Forty years of monthly interest and payments, for each account.
cbuffer Terms { float rate; };

StructuredBuffer<float> before;
RWStructuredBuffer<float> after;

[numthreads(256, 1, 1)]
void one(uint3 id : SV_DispatchThreadID) {
  float balance = before[id.x];
  for (int year = 0; year < 40; year++)
    for (int month = 0; month < 12; month++) balance = balance * rate + 1.0f;
  after[id.x] = balance;
}

StructuredBuffer<float4> before4;
RWStructuredBuffer<float4> after4;

[numthreads(256, 1, 1)]
void four(uint3 id : SV_DispatchThreadID) {
  float4 balance = before4[id.x];
  for (int year = 0; year < 40; year++)
    for (int month = 0; month < 12; month++) balance = balance * rate + 1.0f;
  after4[id.x] = balance;
}
