// Arrays with a copy on each side: the library works on the device's, and a plain loop on the host's.
#pragma once
#include "../runtime/check.h"

#include <math.h>
#include <vector>

template <class T> struct Array {
  std::vector<T> host;
  T *device;

  // Small whole numbers, so that sums are exact in any order.
  explicit Array(size_t count) : host(count), device(on_device<T>(count + 1)) {
    for (T &value : host) value = rand() % 17 - 8;
    send();
  }
  Array(const Array &) = delete;
  ~Array() { OK(cudaFree(device)); }

  T &operator[](size_t i) { return host[i]; }
  void send() { OK(cudaMemcpy(device, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice)); }

  void fill(T value) {
    host.assign(host.size(), value);
    send();
  }

  // All of it, so that a write to a gap is seen too.
  bool agrees() const {
    std::vector<T> found(host.size());
    OK(cudaMemcpy(found.data(), device, host.size() * sizeof(T), cudaMemcpyDeviceToHost));
    return found == host;
  }
};

// What goes with the precision of the first argument.
template <class S, class D> S pick(float, S single, D) { return single; }
template <class S, class D> D pick(double, S, D twice) { return twice; }

inline bool is_near(double found, double wanted, double tolerance) {
  return fabs(found - wanted) <= tolerance * fabs(wanted);
}

inline bool has_doubles() {
  cudaDeviceProp device;
  OK(cudaGetDeviceProperties(&device, 0));
  return 10 * device.major + device.minor >= 13;
}
