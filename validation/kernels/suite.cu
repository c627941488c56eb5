// Whole kernels, each in single and double precision, that divide their work as SHOC's OpenCL
// programs do.
#include "common.h"

#define IN_BOTH_PRECISIONS(name, PARAMETERS, ...)                                                  \
  KERNEL name##_float(PARAMETERS(float)) { name(__VA_ARGS__); }                                    \
  KERNEL name##_double(PARAMETERS(double)) { name(__VA_ARGS__); }

// A product of matrices that are stored by columns, after Volkov and Demmel. A block of 64 threads
// makes a tile of 64 x 16, a row in each thread, and only B goes through shared memory.
template <class T> __device__ inline void product(const T *a, const T *b, T *c, int side, int depth) {
  constexpr int TILE = 16;
  constexpr int AHEAD = 4;
  __shared__ T b_tile[TILE][TILE + 1];
  const unsigned row = global_thread();
  const unsigned first_column = blockIdx.y * TILE;
  const unsigned own_term = threadIdx.x % TILE;
  T sums[TILE] = {};
  for (int first = 0; first < depth; first += TILE) {
    T from_a[AHEAD];
#pragma unroll
    for (int part = 0; part < AHEAD; ++part) {
      const unsigned column = threadIdx.x / TILE + AHEAD * part;
      from_a[part] = a[(first + part) * side + row];
      b_tile[own_term][column] = b[(first_column + column) * side + first + own_term];
    }
    __syncthreads();
#pragma unroll
    for (int term = 0; term < TILE; ++term) {
#pragma unroll
      for (int column = 0; column < TILE; ++column) {
        sums[column] += from_a[term % AHEAD] * b_tile[term][column];
      }
      if (term + AHEAD < TILE) {
        from_a[term % AHEAD] = a[(first + term + AHEAD) * side + row];
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int column = 0; column < TILE; ++column) {
    c[(first_column + column) * side + row] += sums[column];
  }
}

#define PRODUCT(T) const T *a, const T *b, T *c, int side, int depth
IN_BOTH_PRECISIONS(product, PRODUCT, a, b, c, side, depth)

// The mean of nine neighbours, in a grid that has a border of one. A block takes 8 rows of 256 points
// through shared memory, a column in each thread.
template <class T> __device__ inline void smooth(const T *in, T *out, int pitch) {
  constexpr int ROWS = 8;
  constexpr int COLUMNS = 256;
  __shared__ T tile[ROWS + 2][COLUMNS + 2];
  const unsigned x = threadIdx.x + 1;
  const unsigned corner = blockIdx.y * ROWS * pitch + blockIdx.x * COLUMNS;
  const auto load_column = [&](unsigned column) {
#pragma unroll
    for (int y = 0; y < ROWS + 2; ++y) {
      tile[y][column] = in[corner + y * pitch + column];
    }
  };
  load_column(x);
  if (x == 1 || x == COLUMNS) {
    load_column(x == 1 ? 0 : COLUMNS + 1);
  }
  __syncthreads();
#pragma unroll
  for (int y = 1; y <= ROWS; ++y) {
    const T sides = tile[y - 1][x] + tile[y + 1][x] + tile[y][x - 1] + tile[y][x + 1];
    const T corners = tile[y - 1][x - 1] + tile[y - 1][x + 1] + tile[y + 1][x - 1] + tile[y + 1][x + 1];
    out[corner + y * pitch + x] = T(0.25) * tile[y][x] + T(0.125) * sides + T(0.0625) * corners;
  }
}

#define SMOOTH(T) const T *in, T *out, int pitch
IN_BOTH_PRECISIONS(smooth, SMOOTH, in, out, pitch)

template <class T> using Point = T __attribute__((ext_vector_type(4)));

// The Lennard-Jones force on each atom, from a list of its neighbours.
template <class T>
__device__ inline void attract(const Point<T> *atoms, const int *lists, Point<T> *forces, int length) {
  const unsigned own = global_thread();
  const Point<T> here = atoms[own];
  Point<T> force = 0;
#pragma unroll 1
  for (int entry = 0; entry < length; ++entry) {
    const Point<T> apart = here - atoms[lists[entry * gridDim.x * blockDim.x + own]];
    const T squared = apart.x * apart.x + apart.y * apart.y + apart.z * apart.z;
    if (squared < 16) {
      const T inverse = 1 / (squared + 1);
      const T cubed = inverse * inverse * inverse;
      force.xyz += apart.xyz * (inverse * cubed * (T(1.5) * cubed - 2));
    }
  }
  force.w = length;
  forces[own] = force;
}

#define ATTRACT(T) const Point<T> *atoms, const int *lists, Point<T> *forces, int length
IN_BOTH_PRECISIONS(attract, ATTRACT, atoms, lists, forces, length)

texture<unsigned, 2> singles;
texture<uint2, 2> doubles;

// The vector is an image, in rows as wide as an image can be.
constexpr int IMAGE_WIDTH = 16384;

template <class T> __device__ inline T element(int index) {
  const int row = index / IMAGE_WIDTH;
  const auto x = static_cast<float>(index % IMAGE_WIDTH);
  const auto y = static_cast<float>(row);
  return sizeof(T) == sizeof(float) ? __builtin_bit_cast(float, tex2D(singles, x, y))
                                    : __builtin_bit_cast(double, tex2D(doubles, x, y));
}

// A sparse matrix times that vector, a row in each thread. `rows` has the first entry of each and its
// length, and a row's entries lie `step` apart.
template <class T> __device__ inline void sparse(const T *entries, const int *columns, const int2 *rows, T *out, int step) {
  const int2 row = rows[global_thread()];
  T sum = 0;
#pragma unroll 1
  for (int entry = 0; entry < row.y; ++entry) {
    const int at = row.x + entry * step;
    sum += entries[at] * element<T>(columns[at]);
  }
  out[global_thread()] = sum;
}

#define SPARSE(T) const T *entries, const int *columns, const int2 *rows, T *out, int step
IN_BOTH_PRECISIONS(sparse, SPARSE, entries, columns, rows, out, step)
