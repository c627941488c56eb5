// Kernels that the optimiser changes a lot. What the debugger shows of them must agree with `-G`.
#include <cstdio>

const int THREADS = 32, VALUES = 256;
struct Pair { int key; float weight; };
struct Sum {
  double total;
  long long count;
  __device__ void add(float value) {
    total += value;
    count++;
  }
};
__constant__ int primes[4] = {2, 3, 5, 7};
__device__ unsigned seed = 12345;

__global__ void loops(const int *in, int *out, int n) {
  int t = threadIdx.x;
  int a = in[t], b = 1;
  for (int i = 0; i < n; i++) {
    int next = a + b;
    a = b;
    b = next;
  }
  int steps = 0;
  unsigned x = in[t + 1] % 11 + 1;
  while (x != 1) {
    if (x & 1)
      x = 3 * x + 1;
    else
      x /= 2;
    steps++;
  }
  int sum = 0;
  for (int row = 0; row < 3; row++) {
    int offset = row * n + t;
    for (int column = 0; column <= row; column++) {
      int value = in[offset + column];
      if (value % 5 == 0) continue;
      sum += value * primes[column];
    }
    if (sum > 900) break;
  }
  do {
    n -= 2;
    in += 3;
    sum ^= *in;
  } while (n > 0);
  out[t] = a + b + steps + sum;
}

__device__ int clamp(int value, int low, int high) {
  if (value < low) return low;
  int result = value;
  if (value > high) result = high;
  return result;
}

__global__ void branches(const int *in, int *out, int n) {
  int t = threadIdx.x;
  int value = in[t];
  int kind = 0;
  if (value > 50) {
    kind = 1;
    value -= 50;
  } else if (value > 20) {
    kind = 2;
    value *= 3;
    out[t + THREADS] = value;
  }
  switch (t % 4) {
  case 0:
    value += in[t + 2];
    break;
  case 1:
    value = clamp(value, n, 4 * n);
  case 2:
    kind += 10;
    break;
  default:
    value = -value;
  }
  int low = value & 255, high = value >> 3;
  unsigned char byte = value * 7;
  bool is_big = high > 4;
  int last_seen = t;  // NOLINT: it is there to be optimised away.
  if (is_big) last_seen = 1;
  for (int k = 0; k < t % 3; k++) last_seen += 2;
  if (t == 30) return;
  int picked = is_big ? low : clamp(high, -2, 2);
  out[t] = picked + kind + byte;
}

template <class T> __device__ T dot(const int *values, T scale, int count) {
  T sum = 0;
  for (int k = 0; k < count; k++) {
    T term = values[k] * scale;
    sum += term;
  }
  return sum;
}

__global__ void wide(const int *in, int *out, int n) {
  int t = threadIdx.x;
  long long big = in[t] * 3000000000LL;
  unsigned long long hash = big ^ seed;
  Sum sum = {0.5, 1LL << 40};
  for (int i = 0; i < n; i++) {
    hash = hash * 6364136223846793005ULL + 1;
    float value = hash >> 58;
    sum.add(value);
  }
  double mean = sum.total / 4;
  double products = dot(in + t, 0.25, n);
  float4 corner = make_float4(t, in[t + 1], 2, mean);
  corner.y += corner.x;
  corner.z = dot(in, corner.y, 2);
  Pair best = {-1, 0};
  for (int k = 0; k < n; k++) {
    Pair other = {k, float(in[t + k])};
    if (other.weight > best.weight) best = other;
  }
  out[t] = big % 1001 + sum.count % 7 + products + corner.y + corner.z + corner.w + best.key;
}

// It is built with too few registers.
__global__ void spills(const int *in, int *out, int n) {
  int t = threadIdx.x;
  int a = in[t], b = in[t + 1], c = in[t + 2], d = in[t + 3], e = in[t + 4], f = in[t + 5];
  int g = in[t + 6], h = in[t + 7], i = in[t + 8], j = in[t + 9], k = in[t + 10], l = in[t + 11];
  int m = in[t + 12], o = in[t + 13], p = in[t + 14], q = in[t + 15], r = in[t + 16];
  for (int round = 0; round < n; round++) {
    a += b * c, b += c * d, c += d * e, d += e * f;
    e += f * g, f += g * h, g += h * i, h += i * j;
    out[t + THREADS] = a;
    i += j * k, j += k * l, k += l * m, l += m * o;
    m += o * p, o += p * q, p += q * r, q += r * a, r += in[round];
  }
  out[t] = a ^ b ^ c ^ d ^ e ^ f ^ g ^ h ^ i ^ j ^ k ^ l ^ m ^ o ^ p ^ q ^ r;
}

__device__ __noinline__ int triangle(int side) {
#if __CUDA_ARCH__ >= 200
  if (side <= 0) return 0;
  int rest = triangle(side - 1);
  return rest * 2 + side;
#else
  return side;
#endif
}

__global__ void reduce(const int *in, int *out, Pair pair) {
  extern __shared__ int partial[];
  unsigned t = threadIdx.x;
  pair.key += t;
  int own = in[t] + triangle(t % 4);
  partial[t] = own + pair.key;
  __syncthreads();
  for (unsigned stride = blockDim.x / 2; stride > 0; stride >>= 1) {
    if (t < stride) {
      int other = partial[t + stride];
      partial[t] += other;
    }
    __syncthreads();
  }
  int ticket = atomicAdd(&out[t + THREADS], own);
  out[t] = partial[0] + ticket;
}

int main() {
  int values[VALUES], *in, *out;
  for (int i = 0; i < VALUES; i++) values[i] = (i * i * 7 + i * 13 + 3) % 97;
  cudaMalloc(&in, sizeof values);
  cudaMalloc(&out, sizeof values);
  cudaMemcpy(in, values, sizeof values, cudaMemcpyHostToDevice);
  cudaMemset(out, 0, sizeof values);
  void (*kernels[])(const int *, int *, int) = {loops, branches, wide, spills, 0};
  for (auto kernel : kernels) {
    if (kernel) kernel<<<1, THREADS>>>(in, out, 5);
    else reduce<<<1, THREADS, THREADS * sizeof(int)>>>(in, out, Pair{3, 1});
    cudaMemcpy(values, out, sizeof values, cudaMemcpyDeviceToHost);
    unsigned digest = 0;
    for (int i = 0; i < 2 * THREADS; i++) digest = digest * 31 + values[i];
    printf("%u\n", digest);
  }
  return cudaGetLastError();
}
