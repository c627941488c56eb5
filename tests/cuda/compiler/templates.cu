// What nvcc let pass in templates and macros, and clang refuses.
#include "expect.h"

#define QUIETLY \
#pragma hd_warning_disable
#define UNROLL #pragma unroll

template <class T> struct Base {
  typedef T Value;
  __device__ T doubled(T x) { return 2 * x; }
  template <int N> __device__ T plus(T x) { return x + N; }
  template <int N, int M> __device__ T between(T x, T y) { return N * x + M * y; }
  template <int N> static __device__ T first(T x, T) { return x + N; }
};

template <class T> struct Derived : Base<T> {
  using Base<T>::Value;
  QUIETLY
  __device__ T sum(T x) {
    Base<T> base;
    typedef Base<T>::Value Total;
    Total total = doubled(x);
    UNROLL
    for (int i = 0; i < 2; i++) total += base.plus<1>(x);
    typedef Base<T> Parent;
    total = Parent::first<0>(total, x);
    return total + base.between<2, 3>(x, x);
  }
};

template <class T> __device__ T negated(T x) { return -x; }
template <class T> __device__ inline T negated(T x);

#ifdef __CUDA_ARCH__
#define ON_HOST 0
#else
#define ON_HOST 1
#endif
template <class T> __global__ void launched(T x) { EXPECT(x == 2); }
template <class T> T launch(T x) {
  launched<<<1, 1>>>(x);
  return x + 1;
}
template <class T> __host__ __device__ T relay(T x) { return launch(x); }
template <class T> __host__ __device__ T side(T x) {
  if (ON_HOST) {
    x++;
    return relay(x);
  }
  return x;
}

__global__ void k() { EXPECT(Derived<int>().sum(10) == 92 && negated(1) == -1 && side(1) == 1); }

int main() {
  k<<<1, 1>>>();
  return side(1) != 3 || report();
}
