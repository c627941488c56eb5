// cuBLAS's v2 API against plain loops.
#include "arrays.h"

#include <algorithm>
#include <cublas_v2.h>
#include <limits>

static cublasHandle_t handle;

// The call of that name in the precision `T`.
#define BLAS(name, ...) pick(T(), cublasS##name, cublasD##name)(handle, __VA_ARGS__)

static const cublasOperation_t N = CUBLAS_OP_N, OPERATIONS[] = {N, CUBLAS_OP_T, CUBLAS_OP_C};

template <class T> struct Vector : Array<T> {
  int n, step;
  Vector(int n, int step) : Array<T>(n * abs(step) + 1), n(n), step(step) {}
  T &operator()(int i) { return this->host[step < 0 ? (i + 1 - n) * step : i * step]; }
};

// `count` matrices that have `rows` and `columns` after `operation`, with gaps between columns.
template <class T> struct Matrices : Array<T> {
  bool is_transposed;
  int leading, stride;
  Matrices(int rows, int columns, cublasOperation_t operation = N, int count = 1)
      : Array<T>((size_t)(rows + 2) * (columns + 2) * count), is_transposed(operation != N),
        leading((is_transposed ? columns : rows) + 2), stride((rows + 2) * (columns + 2)) {}
  T &operator()(int row, int column, int which = 0) {
    if (is_transposed) std::swap(row, column);
    return this->host[(size_t)which * stride + row + column * leading];
  }
};

// Scalars and results are on the side that the pointer mode says.
template <class T> struct Scalars : Array<T> {
  Scalars(std::initializer_list<T> values) : Array<T>(values.size()) {
    this->host = values;
    this->send();
  }
  static bool are_on_device() {
    cublasPointerMode_t mode;
    OK(cublasGetPointerMode(handle, &mode));
    return mode == CUBLAS_POINTER_MODE_DEVICE;
  }
  T *at(int i) { return (are_on_device() ? this->device : this->host.data()) + i; }
  T value(int i) { return are_on_device() ? fetch(at(i)) : *at(i); }
};

template <class T> void elementwise(int n, int incx, int incy) {
  Vector<T> x(n, incx), y(n, incy);
  Scalars<T> s{3, 2};
  OK(BLAS(axpy, n, s.at(0), x.device, incx, y.device, incy));
  for (int i = 0; i < n; i++) y(i) += 3 * x(i);
  OK(BLAS(scal, n, s.at(1), x.device, incx));
  for (int i = 0; i < n && incx > 0; i++) x(i) *= 2;
  OK(BLAS(swap, n, x.device, incx, y.device, incy));
  for (int i = 0; i < n; i++) std::swap(x(i), y(i));
  EXPECT(x.agrees() && y.agrees());
  OK(BLAS(copy, n, x.device, incx, y.device, incy));
  for (int i = 0; i < n; i++) y(i) = x(i);
  EXPECT(y.agrees());
}

template <class T> void rotations(int n, int incx, int incy) {
  Vector<T> x(n, incx), y(n, incy);
  auto expect = [&](T h11, T h21, T h12, T h22) {
    for (int i = 0; i < n; i++) {
      T old_x = x(i);
      x(i) = h11 * old_x + h12 * y(i), y(i) = h21 * old_x + h22 * y(i);
    }
    EXPECT(x.agrees() && y.agrees());
  };
  Scalars<T> s{3, 2};
  OK(BLAS(rot, n, x.device, incx, y.device, incy, s.at(0), s.at(1)));
  expect(3, -2, 2, 3);
  const T meanings[4][4] = {{1, 0, 0, 1}, {2, 3, 4, 5}, {1, 3, 4, 1}, {2, -1, 1, 5}};
  for (int flag = -2; flag <= 1; flag++) {
    Scalars<T> stored{T(flag), 2, 3, 4, 5};
    OK(BLAS(rotm, n, x.device, incx, y.device, incy, stored.at(0)));
    const T *h = meanings[flag + 2];
    expect(h[0], h[1], h[2], h[3]);
  }
}

template <class T> void reductions(int n, int incx, int incy) {
  Vector<T> x(n, incx), y(n, incy);
  T dot = 0, sum = 0, squares = 0;
  int largest = 0, smallest = 0;
  for (int i = 0; i < n; i++) dot += x(i) * y(i);
  for (int i = 0; i < n && incx > 0; i++) {
    sum += fabs(x(i)), squares += x(i) * x(i);
    if (i == 0 || fabs(x(i)) > fabs(x(largest - 1))) largest = i + 1;
    if (i == 0 || fabs(x(i)) < fabs(x(smallest - 1))) smallest = i + 1;
  }
  Scalars<T> r{-1, -1, -1};
  Scalars<int> places{-1, -1};
  OK(BLAS(dot, n, x.device, incx, y.device, incy, r.at(0)));
  OK(BLAS(asum, n, x.device, incx, r.at(1)));
  OK(BLAS(nrm2, n, x.device, incx, r.at(2)));
  OK(pick(T(), cublasIsamax, cublasIdamax)(handle, n, x.device, incx, places.at(0)));
  OK(pick(T(), cublasIsamin, cublasIdamin)(handle, n, x.device, incx, places.at(1)));
  EXPECT(r.value(0) == dot && r.value(1) == sum && is_near(r.value(2), sqrt(squares), 1e-6));
  EXPECT(places.value(0) == largest && places.value(1) == smallest);
}

// The square of 3 or 4 times most of these would overflow or vanish.
template <class T> void norms() {
  using Limits = std::numeric_limits<T>;
  Array<T> x(2);
  Scalars<T> r{0};
  for (int exponent = Limits::min_exponent; exponent < Limits::max_exponent - 3; exponent += Limits::max_exponent / 64) {
    x.host = {ldexp(T(3), exponent), ldexp(T(-4), exponent)};
    x.send();
    OK(BLAS(nrm2, 2, x.device, 1, r.at(0)));
    EXPECT(is_near(r.value(0), ldexp(5.0, exponent), 4 * Limits::epsilon()));
  }
  for (T odd : {Limits::infinity(), Limits::quiet_NaN()}) {
    x[1] = odd;
    x.send();
    OK(BLAS(nrm2, 2, x.device, 1, r.at(0)));
    EXPECT(std::isnan(odd) ? std::isnan(r.value(0)) : r.value(0) == odd);
  }
}

template <class T> void making_rotations() {
  // a and b, then r, z, c and s.
  const T cases[][6] = {{4, 3, 5, 0.6, 0.8, 0.6}, {3, -4, -5, -1 / 0.6, -0.6, 0.8}, {0, 2, 2, 1, 0, 1},
                        {-2, 0, -2, 0, 1, 0},     {0, 0, 0, 0, 1, 0},               {4e30, 3e30, 5e30, 0.6, 0.8, 0.6}};
  for (const T *wanted : cases) {
    Scalars<T> s{wanted[0], wanted[1], 9, 9};
    OK(BLAS(rotg, s.at(0), s.at(1), s.at(2), s.at(3)));
    for (int i = 0; i < 4; i++) EXPECT(is_near(s.value(i), wanted[2 + i], 1e-6));
  }
  // d1, d2, x and y, then the flag. The rotation must zero y, and keep the weighted length.
  const T modified[][5] = {{2, 3, 5, 1, 0}, {2, 3, 1, 5, 1}, {2, 3, 4, 0, -2}, {1e-9, 3e-10, 5, 1, -1}, {2e9, 3, 1, 1e6, -1}};
  for (const T *given : modified) {
    Scalars<T> s{given[0], given[1], given[2], given[3]}, stored{9, 9, 9, 9, 9};
    OK(BLAS(rotmg, s.at(0), s.at(1), s.at(2), s.at(3), stored.at(0)));
    EXPECT(stored.value(0) == given[4]);
    Scalars<T> point{given[2], given[3]};
    OK(BLAS(rotm, 1, point.device, 1, point.device + 1, 1, stored.at(0)));
    T x = fetch(point.device), y = fetch(point.device + 1);
    T length = given[0] * given[2] * given[2] + given[1] * given[3] * given[3];
    EXPECT(is_near(x, s.value(2), 1e-5) && is_near(s.value(0) * x * x, length, 1e-5));
    EXPECT(s.value(1) * y * y <= 1e-10 * length);
  }
}

template <class T> void level_1() {
  const int shapes[][3] = {{0, 1, 1}, {1, 1, 1}, {300, 2, -3}, {257, -1, 2}, {5000, 1, 1}, {5, 0, 1}, {5, 1, 0}};
  for (const int *shape : shapes) {
    elementwise<T>(shape[0], shape[1], shape[2]);
    reductions<T>(shape[0], shape[1], shape[2]);
    if (shape[1] != 0 && shape[2] != 0) rotations<T>(shape[0], shape[1], shape[2]);
  }
  norms<T>();
  making_rotations<T>();
}

// What a factor of zero multiplies is all NaNs, since it must not be read.
template <class T> T scaled(T factor, T value) { return factor == 0 ? 0 : factor * value; }
template <class T> void spoil_if_unread(T factor, Array<T> &array) {
  if (factor == 0) OK(cudaMemset(array.device, 0xff, array.host.size() * sizeof(T)));
}

template <class T> void gemv(cublasOperation_t of_a, int rows, int columns, int incx, int incy, T alpha, T beta) {
  Matrices<T> a(rows, columns, of_a);
  Vector<T> x(columns, incx), y(rows, incy);
  Scalars<T> s{alpha, beta};
  spoil_if_unread(alpha, a);
  for (int i = 0; i < rows && columns > 0 && beta == 0; i++) y(i) = NAN;
  y.send();
  int m = of_a == N ? rows : columns, n = of_a == N ? columns : rows;
  OK(BLAS(gemv, of_a, m, n, s.at(0), a.device, a.leading, x.device, incx, s.at(1), y.device, incy));
  for (int i = 0; i < rows && columns > 0; i++) {
    T sum = 0;
    for (int j = 0; j < columns; j++) sum += a(i, j) * x(j);
    y(i) = alpha * sum + scaled(beta, y(i));
  }
  EXPECT(y.agrees());
}

template <class T> void level_2() {
  for (cublasOperation_t of_a : OPERATIONS) {
    gemv<T>(of_a, 37, 100, 1, 1, 2, 3);
    gemv<T>(of_a, 70, 3, -2, -3, 1, 0);
    gemv<T>(of_a, 5, 5, 1, 2, 0, 2);
    gemv<T>(of_a, 5, 0, 1, 1, 1, 2);
  }
  Matrices<T> a(37, 20);
  Vector<T> x(37, -2), y(20, 3);
  Scalars<T> s{2};
  OK(BLAS(ger, 37, 20, s.at(0), x.device, -2, y.device, 3, a.device, a.leading));
  for (int i = 0; i < 37 * 20; i++) a(i % 37, i / 37) += 2 * x(i % 37) * y(i / 37);
  EXPECT(a.agrees());
}

template <class T> struct Product {
  cublasOperation_t of_a, of_b;
  int m, n, k, count;
  Matrices<T> a, b, c;
  Scalars<T> s;

  Product(cublasOperation_t of_a, cublasOperation_t of_b, int m, int n, int k, T alpha, T beta, int count = 1)
      : of_a(of_a), of_b(of_b), m(m), n(n), k(k), count(count), a(m, k, of_a, count), b(k, n, of_b, count),
        c(m, n, N, count), s{alpha, beta} {
    spoil_if_unread(alpha, a);
    for (int i = 0; i < m * n * count && beta == 0; i++) c(i % m, i / m % n, i / m / n) = NAN;
    c.send();
  }

  void check() {
    for (int i = 0; i < m * n * count; i++) {
      int row = i % m, column = i / m % n, which = i / m / n;
      T sum = 0, &out = c(row, column, which);
      for (int step = 0; step < k; step++) sum += a(row, step, which) * b(step, column, which);
      out = s[0] * sum + scaled(s[1], out);
    }
    EXPECT(c.agrees());
  }

  void gemm() {
    OK(BLAS(gemm, of_a, of_b, m, n, k, s.at(0), a.device, a.leading, b.device, b.leading, s.at(1), c.device, c.leading));
    check();
  }

  void strided() {
    OK(BLAS(gemmStridedBatched, of_a, of_b, m, n, k, s.at(0), a.device, a.leading, a.stride, b.device, b.leading,
            b.stride, s.at(1), c.device, c.leading, c.stride, count));
    check();
  }

  void other_forms() {
    T **lists = on_device<T *>(3 * count);
    for (int i = 0; i < 3 * count; i++) {
      Matrices<T> &all = i < count ? a : i < 2 * count ? b : c;
      T *backwards = all.device + (count - 1 - i % count) * all.stride;
      OK(cudaMemcpy(lists + i, &backwards, sizeof backwards, cudaMemcpyHostToDevice));
    }
    OK(BLAS(gemmBatched, of_a, of_b, m, n, k, s.at(0), lists, a.leading, lists + count, b.leading, s.at(1),
            lists + 2 * count, c.leading, count));
    check();
    cudaDataType type = pick(T(), CUDA_R_32F, CUDA_R_64F);
    void **untyped = (void **)lists;
    OK(cublasGemmBatchedEx(handle, of_a, of_b, m, n, k, s.at(0), untyped, type, a.leading, untyped + count, type,
                           b.leading, s.at(1), untyped + 2 * count, type, c.leading, count, type, CUBLAS_GEMM_DEFAULT));
    check();
    OK(cublasGemmStridedBatchedEx(handle, of_a, of_b, m, n, k, s.at(0), a.device, type, a.leading, a.stride, b.device,
                                  type, b.leading, b.stride, s.at(1), c.device, type, c.leading, c.stride, count, type,
                                  CUBLAS_GEMM_DEFAULT));
    check();
    count = 1;
    OK(cublasGemmEx(handle, of_a, of_b, m, n, k, s.at(0), a.device, type, a.leading, b.device, type, b.leading, s.at(1),
                    c.device, type, c.leading, pick(T(), CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_COMPUTE_64F),
                    CUBLAS_GEMM_DEFAULT_TENSOR_OP));
    check();
    if (type != CUDA_R_32F) return;
    OK(cublasSgemmEx(handle, of_a, of_b, m, n, k, (float *)s.at(0), a.device, type, a.leading, b.device, type, b.leading,
                     (float *)s.at(1), c.device, type, c.leading));
    check();
  }
};

template <class T> void geam(cublasOperation_t of_a, cublasOperation_t of_b, T beta) {
  const int m = 37, n = 20;
  Matrices<T> a(m, n, of_a), b(m, n, of_b), c(m, n);
  Scalars<T> s{2, beta};
  OK(BLAS(geam, of_a, of_b, m, n, s.at(0), a.device, a.leading, s.at(1), beta == 0 ? nullptr : b.device, b.leading,
          c.device, c.leading));
  for (int i = 0; i < m * n; i++) c(i % m, i / m) = 2 * a(i % m, i / m) + beta * b(i % m, i / m);
  EXPECT(c.agrees());
}

template <class T> void level_3() {
  for (cublasOperation_t of_a : OPERATIONS) {
    for (cublasOperation_t of_b : OPERATIONS) {
      Product<T>(of_a, of_b, 131, 127, 19, 2, 3).gemm();
      Product<T>(of_a, of_b, 33, 17, 50, -1, 1).gemm();
      Product<T>(of_a, of_b, 1, 2, 1, 1, 0).gemm();
      geam<T>(of_a, of_b, of_a == of_b ? 0 : 3);
    }
  }
  Product<T>(N, N, 9, 9, 9, 0, 2).gemm();
  Product<T>(N, N, 9, 9, 0, 1, 2).gemm();
  Product<T>(N, N, 0, 9, 9, 1, 2).gemm();
  Product<T>(N, N, 9, 9, 9, 1, 2, 0).strided();
  Product<T>(N, CUBLAS_OP_T, 70, 80, 17, 2, 0, 3).strided();
  Product<T>(CUBLAS_OP_T, N, 9, 70, 17, 2, -1, 3).other_forms();
}

static void routines() {
  for (cublasPointerMode_t mode : {CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE}) {
    OK(cublasSetPointerMode(handle, mode));
    level_1<float>(), level_2<float>(), level_3<float>();
    if (has_doubles()) level_1<double>(), level_2<double>(), level_3<double>();
  }
}

// Each needs more blocks than one dimension of a grid has.
static void large() {
  Product<float>(N, N, 1, 1, 0, 1, 2, 65537).strided();
  gemv<float>(N, 16 * 65536 + 1, 1, 1, 1, 2, 3);
  const int n = 256 * 65536 + 1;
  float *x = on_device<float>(n), two = 2, sum;
  Scalars<float> one{1};
  OK(cublasScopy(handle, n, one.device, 0, x, 1));
  OK(cublasSscal(handle, 1, &two, x + n - 1, 1));
  int largest;
  OK(cublasIsamax(handle, n, x, 1, &largest));
  OK(cublasSasum(handle, n - 1, x, 1, &sum));
  EXPECT(largest == n && sum == n - 1);
}

static void transfers() {
  cudaStream_t stream;
  OK(cudaStreamCreate(&stream));
  Array<short> a(60), source(60), back(60);
  std::vector<short> wanted = back.host;
  OK(cublasSetVector(5, 2, &source[0], 3, a.device, 2));
  OK(cublasSetVectorAsync(5, 2, &source[20], 1, a.device + 10, 1, stream));
  OK(cublasSetMatrix(2, 3, 2, &source[0], 4, a.device + 20, 5));
  OK(cublasSetMatrixAsync(2, 3, 2, &source[30], 2, a.device + 40, 3, stream));
  OK(cublasGetVector(5, 2, a.device, 2, &back[0], 1));
  OK(cublasGetVectorAsync(5, 2, a.device + 10, 1, &back[10], 2, stream));
  OK(cublasGetMatrix(2, 3, 2, a.device + 20, 5, &back[20], 3));
  OK(cublasGetMatrixAsync(2, 3, 2, a.device + 40, 3, &back[40], 2, stream));
  OK(cudaStreamSynchronize(stream));
  for (int i = 0; i < 5; i++) wanted[i] = a[2 * i] = source[3 * i], wanted[10 + 2 * i] = a[10 + i] = source[20 + i];
  for (int i = 0; i < 6; i++) {
    int row = i % 2, column = i / 2;
    wanted[20 + row + 3 * column] = a[20 + row + 5 * column] = source[row + 4 * column];
    wanted[40 + i] = a[40 + row + 3 * column] = source[30 + i];
  }
  EXPECT(a.agrees() && back.host == wanted);
}

// More streams than a handle has scratch memory for. No call may wait for its stream.
static void streams() {
  const int count = 20, n = 10000;
  Array<float> x(n + count), sums(count);
  cudaStream_t all[count], found;
  for (cudaStream_t &stream : all) OK(cudaStreamCreate(&stream));
  OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  for (int i = 0; i < count; i++) {
    OK(cublasSetStream(handle, all[i]));
    OK(cublasSasum(handle, n, x.device + i, 1, sums.device + i));
    sums[i] = 0;
    for (int j = 0; j < n; j++) sums[i] += fabs(x[i + j]);
  }
  OK(cublasGetStream(handle, &found));
  EXPECT(found == all[count - 1] && cudaStreamQuery(found) == cudaErrorNotReady);
  EXPECT(sums.agrees());
}

static void settings() {
  cublasMath_t mode;
  int version, major;
  OK(cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH));
  OK(cublasGetMathMode(handle, &mode));
  OK(cublasGetVersion(handle, &version));
  OK(cublasGetProperty(MAJOR_VERSION, &major));
  EXPECT(mode == CUBLAS_TF32_TENSOR_OP_MATH && version == CUBLAS_VERSION && major == CUBLAS_VER_MAJOR);
  EXPECT(strcmp(cublasGetStatusName(CUBLAS_STATUS_ARCH_MISMATCH), "CUBLAS_STATUS_ARCH_MISMATCH") == 0);
  EXPECT(strcmp(cublasGetStatusString(CUBLAS_STATUS_SUCCESS), "success") == 0);
}

static void mistakes() {
  Array<float> a(100);
  float one = 1, *p = a.device;
  const cublasStatus_t INVALID = CUBLAS_STATUS_INVALID_VALUE;
  EXPECT(cublasSscal(nullptr, 1, &one, p, 1) == CUBLAS_STATUS_NOT_INITIALIZED);
  EXPECT(cublasSgemm(handle, N, N, 4, 2, 3, &one, p, 3, p, 3, &one, p, 4) == INVALID);
  EXPECT(cublasSgemm(handle, N, CUBLAS_OP_T, 4, 5, 3, &one, p, 4, p, 3, &one, p, 4) == INVALID);
  EXPECT(cublasSgemm(handle, N, N, -1, 2, 3, &one, p, 4, p, 3, &one, p, 4) == INVALID);
  EXPECT(cublasSgemm(handle, (cublasOperation_t)3, N, 1, 1, 1, &one, p, 1, p, 1, &one, p, 1) == INVALID);
  EXPECT(cublasSgemm(handle, N, N, 1, 1, 1, nullptr, p, 1, p, 1, &one, p, 1) == INVALID);
  EXPECT(cublasSgemv(handle, N, 2, 2, &one, p, 2, p, 0, &one, p, 1) == INVALID);
  EXPECT(cublasSgeam(handle, CUBLAS_OP_T, N, 2, 2, &one, p, 2, &one, p + 4, 2, p, 2) == INVALID);
  EXPECT(cublasSetVector(1, 4, &one, 0, p, 1) == INVALID);
  EXPECT(cublasStrsm(handle, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, N, CUBLAS_DIAG_UNIT, 1, 1, &one, p, 1, p, 1) ==
         CUBLAS_STATUS_NOT_SUPPORTED);
  EXPECT(cublasGemmEx(handle, N, N, 1, 1, 1, &one, p, CUDA_R_16F, 1, p, CUDA_R_16F, 1, &one, p, CUDA_R_32F, 1,
                      CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT) == CUBLAS_STATUS_NOT_SUPPORTED);
  double sum;
  EXPECT(cublasDasum(handle, 1, (double *)p, 1, &sum) == (has_doubles() ? 0 : CUBLAS_STATUS_ARCH_MISMATCH));
  EXPECT(a.agrees() && cudaGetLastError() == cudaSuccess);
  // An error that the program has yet to look at is neither blamed on a later call nor lost.
  EXPECT(cublasSetVector(100, 4, &a[0], 1, p + 50, 1) == CUBLAS_STATUS_MAPPING_ERROR);
  OK(cublasSscal(handle, 1, &one, p, 1));
  EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
}

int main(int argc, char **argv) {
  const Case cases[] = {CASE(routines), CASE(large), CASE(transfers), CASE(streams), CASE(settings), CASE(mistakes)};
  OK(cublasCreate(&handle));
  int status = run_case(cases, argc, argv);
  OK(cublasDestroy(handle));
  return status;
}
