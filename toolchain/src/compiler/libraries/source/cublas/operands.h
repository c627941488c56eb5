// How kernels see the scalars, vectors and matrices of BLAS.
#pragma once

namespace cuBLAS {

constexpr unsigned THREADS = 256;
constexpr unsigned MOST_BLOCKS = 65535;  // In one dimension of a grid.

__host__ __device__ inline unsigned pieces(unsigned length, unsigned piece) {
    return (length + piece - 1) / piece;
}

// A grid of at least `blocks` blocks. A kernel ends those whose `block_number` is past that.
inline dim3 grid_of(unsigned blocks) {
    unsigned rows = pieces(blocks, MOST_BLOCKS);
    return dim3(pieces(blocks, rows), rows);
}

__device__ inline unsigned block_number() { return blockIdx.y * gridDim.x + blockIdx.x; }

// A value from the host, or the place on the device where it will be when the kernel runs.
template <class Real> struct Scalar {
    Real value;
    const Real *on_device;

    // Without `volatile`, clang would put `value` in local memory, to have one load for both.
    __device__ Real get() const { return on_device ? *(const volatile Real *)on_device : +value; }
};

template <class Real> struct Vector {
    Real *first;
    int increment;

    __device__ Real &operator[](int i) const { return first[(long long)i * increment]; }
};

// With a negative increment, the first element is the last in memory.
template <class Real> Vector<Real> vector_at(Real *start, int n, int increment) {
    return {increment < 0 ? start + (1LL - n) * increment : start, increment};
}

// A matrix that is stored by columns, or the transpose of one.
template <class Real> struct Matrix {
    Real *first;
    int row_step, column_step;

    __device__ Real &operator()(int row, int column) const {
        return first[(long long)row * row_step + (long long)column * column_step];
    }

    __host__ __device__ Matrix transposed() const { return {first, column_step, row_step}; }
};

template <class Real>
__host__ __device__ Matrix<Real> matrix_at(Real *start, int leading,
                                           cublasOperation_t operation = CUBLAS_OP_N) {
    Matrix<Real> stored = {start, 1, leading};
    return operation == CUBLAS_OP_N ? stored : stored.transposed();
}

// With a `beta` of zero the old value is not read: it may be a NaN, or never have been set.
template <class Real> __device__ void update(Real &place, Real added, Real beta) {
    if (beta != 0) added += beta * place;
    place = added;
}

}  // namespace cuBLAS
