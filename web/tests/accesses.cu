// One warp makes accesses whose cost the Programming Guide gives. Each is named in its comment.

__constant__ int table[32];

__device__ void write_shared(float4 *memory) {
  for (unsigned i = threadIdx.x; i < 256; i += 32) memory[i] = make_float4(1, 2, 3, 4);
  __syncthreads();
}

__global__ void accesses(char *bytes, int *out, int zero) {
  __shared__ float4 memory[256];
  const int t = static_cast<int>(threadIdx.x);
  write_shared(memory);
  auto *chars = reinterpret_cast<volatile char *>(memory);
  auto *shorts = reinterpret_cast<volatile short *>(memory);
  auto *ints = reinterpret_cast<volatile int *>(memory);
  auto *longs = reinterpret_cast<volatile long long *>(memory);
  int sum = 0;
  sum += ints[t];                                    // shared row
  sum += ints[32 * t];                               // shared column
  sum += ints[zero];                                 // shared broadcast
  sum += ints[t / 2];                                // shared pairs
  sum += chars[t];                                   // shared bytes
  sum += shorts[t];                                  // shared shorts
  const long long wide = longs[t];                   // shared doubles
  const float4 vector = memory[t + zero];            // shared vectors
  chars[t] = static_cast<char>(sum);                 // shared byte stores
  sum += table[t % 4];                               // constant
  sum += bytes[t];                                   // global bytes
  sum += reinterpret_cast<short *>(bytes)[128 + t];  // global shorts
  sum += reinterpret_cast<int *>(bytes)[129 + t];    // global shifted
  const auto far = reinterpret_cast<long long *>(bytes)[128 + t];  // global doubles
  const float4 four = reinterpret_cast<float4 *>(bytes)[128 + t];  // global vectors
  out[32 * t] = sum + static_cast<int>(wide >> 20) + static_cast<int>(far >> 20);  // global column
  out[1024 + t] = static_cast<int>(vector.x + vector.y + vector.z + vector.w + four.x + four.y + four.z + four.w);
#if __CUDA_ARCH__ >= 120
  int *counters = reinterpret_cast<int *>(memory);
  atomicAdd(counters + zero, 1);        // shared atomic on one word
  atomicAdd(counters + t, 1);           // shared atomic on a row
  atomicAdd(counters + t % 2 * 32, 1);  // shared atomic on two words of a bank
  atomicAdd(out + 2048 + zero, 1);      // global atomic on one word
#endif
  volatile int own[64];
  own[t + zero] = sum;  // local scattered
  out[4096 + t] = own[t];
}

int main() {
  char *bytes = nullptr;
  int *out = nullptr;
  cudaMalloc(&bytes, 1 << 16);
  cudaMalloc(&out, 1 << 16);
  cudaMemset(bytes, 0, 1 << 16);
  accesses<<<1, 32>>>(bytes, out, 0);
  return cudaDeviceSynchronize();
}
