// Functions whose declarations differ in their qualifiers. To nvcc each had them all.
#include "expect.h"

#define ON_BOTH __host__ __device__
#define ON_DEVICE __device__

__device__ int plain(int x);
ON_DEVICE int lane();
extern "C" __device__ int of_c(int x);
template <class T> __device__ T generic(T x);
ON_BOTH int both(int x);
int defined_for_both(int x);

namespace outer {
template <class T, class U> struct Pair {
  T value;
  ON_BOTH Pair(T x);
  ON_BOTH ~Pair();
  ON_BOTH operator T() const;
  ON_BOTH Pair &operator+=(T x);
  template <class V> ON_DEVICE V as() const;
  template <class A, class B> friend bool operator==(const Pair<A, B> &a, const Pair<A, B> &b);
};
}  // namespace outer

template <class T> ON_BOTH int code(T) { return 1; }
template <class T> __device__ int device_code(T) { return 1; }
template <> int code(char) { return 2; }
template <> int device_code(char) { return 3; }

struct Seed {
  int value;
  __device__ Seed(int x) : value(x) {}
};
struct Closure {
  Seed seed;
  Closure(int x) : seed(x) {}
};

__global__ void k(Closure closure) {
  EXPECT(plain(1) == 2 && lane() == 0 && of_c(1) == 4 && generic(5) == 10 && both(1) == 6);
  outer::Pair<int, char> pair(3);
  pair += 4;
  EXPECT(int(pair) == 7 && pair.as<float>() == 7 && pair == pair);
  EXPECT(code(0) == 1 && code('a') == 2 && device_code('a') == 3 && closure.seed.value == 9);
}

int plain(int x) { return x + 1; }
int lane() { return threadIdx.x; }
extern "C" int of_c(int x) { return x + 3; }
template <class T> T generic(T x) { return 2 * x; }
int both(int x) { return x + 5; }
ON_BOTH int defined_for_both(int x) { return x + 6; }
// Another function, which stays the host's.
float plain(float x) { return x + atoi("7"); }

template <class T, class U> outer::Pair<T, U>::Pair(T x) : value(x) {}
template <class T, class U> outer::Pair<T, U>::~Pair() {}
template <class T, class U> outer::Pair<T, U>::operator T() const { return value; }
template <class T, class U> template <class V> V outer::Pair<T, U>::as() const { return value; }
#define DEFINE(op)                           \
  template <class T, class U>                \
  outer::Pair<T, U> &outer::Pair<T, U>       \
      ::operator op(T x) {                   \
    value op x;                              \
    return *this;                            \
  }
DEFINE(+=)
namespace outer {
template <class A, class B> ON_BOTH bool operator==(const Pair<A, B> &a, const Pair<A, B> &b) {
  return a.value == b.value;
}
}  // namespace outer

int main() {
  k<<<1, 1>>>(Closure(9));
  return report() || both(1) != 6 || defined_for_both(1) != 7 || plain(1.f) != 8 || code('a') != 2;
}
