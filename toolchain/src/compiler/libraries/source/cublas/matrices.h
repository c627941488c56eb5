// The routines that pass over a matrix once: gemv, ger and geam.
#pragma once
#include "call.h"

namespace cuBLAS {

// A block is SIDE by SIDE threads.
constexpr int SIDE = 16;

struct Place {
    int row, column;
};

// This thread's place in a square of `matrix`, such that each half-warp reads adjacent words.
template <class Real> __device__ Place place_in(Matrix<Real> matrix) {
    int x = threadIdx.x, y = threadIdx.y;
    return matrix.row_step == 1 ? Place{x, y} : Place{y, x};
}

// The corner of the square that block `number` has, of a matrix with so many rows.
__device__ inline Place corner_of(unsigned number, int rows, int side) {
    unsigned down = pieces(rows, side);
    return {int(number % down) * side, int(number / down) * side};
}

// Runs a block for each square of `count` matrices.
template <class... Parameters>
cublasStatus_t run_squares(Call &call, void (*kernel)(unsigned, Parameters...), Place size, int side,
                           int count, typename Exactly<Parameters>::Type... arguments) {
    if (call.failed()) return call.status;
    double blocks = double(pieces(size.row, side)) * pieces(size.column, side) * count;
    if (blocks == 0) return call.status;
    if (blocks > INT32_MAX) return call.fail(CUBLAS_STATUS_NOT_SUPPORTED, "the result is too large");
    return call.run(kernel, grid_of(blocks), dim3(SIDE, SIDE), blocks, arguments...);
}

// A block has SIDE rows. It sums each in SIDE interleaved parts, and then adds those.
template <class Real>
__global__ void gemv(unsigned blocks, int rows, int columns, Scalar<Real> alpha, Matrix<const Real> a,
                     Vector<const Real> x, Scalar<Real> beta, Vector<Real> y) {
    __shared__ Real parts[SIDE][SIDE + 1];
    if (block_number() >= blocks) return;
    Place own = place_in(a);
    int row = block_number() * SIDE + own.row;
    Real factor = alpha.get(), sum = 0;
    if (row < rows && factor != 0) {
        const Real *in_a = &a(row, own.column), *in_x = &x[own.column];
#pragma unroll 4
        for (int left = columns - own.column; left > 0; left -= SIDE) {
            sum += *in_a * *in_x;
            in_a += (long long)SIDE * a.column_step, in_x += (long long)SIDE * x.increment;
        }
    }
    parts[own.column][own.row] = sum;
    __syncthreads();
    row = block_number() * SIDE + threadIdx.x;
    if (threadIdx.y != 0 || row >= rows) return;
    sum = 0;
    for (int part = 0; part < SIDE; part++) sum += parts[part][threadIdx.x];
    update(y[row], factor * sum, beta.get());
}

template <class Real>
__global__ void ger(unsigned blocks, int m, int n, Scalar<Real> alpha, Vector<const Real> x,
                    Vector<const Real> y, Matrix<Real> a) {
    if (block_number() >= blocks) return;
    Place corner = corner_of(block_number(), m, SIDE);
    int row = corner.row + threadIdx.x, column = corner.column + threadIdx.y;
    Real factor = alpha.get();
    if (row < m && column < n && factor != 0) a(row, column) += x[row] * (factor * y[column]);
}

// Puts a square of `factor` times `matrix` in shared memory, where threads can read it either way.
template <class Real>
__device__ void stage(Real (&square)[SIDE][SIDE + 1], Real factor, Matrix<const Real> matrix,
                      Place corner, int m, int n) {
    Place own = place_in(matrix);
    int row = corner.row + own.row, column = corner.column + own.column;
    Real value = 0;
    if (row < m && column < n && factor != 0) value = factor * matrix(row, column);
    square[own.column][own.row] = value;
}

template <class Real>
__global__ void geam(unsigned blocks, int m, int n, Scalar<Real> alpha, Matrix<const Real> a,
                     Scalar<Real> beta, Matrix<const Real> b, Matrix<Real> c) {
    __shared__ Real of_a[SIDE][SIDE + 1], of_b[SIDE][SIDE + 1];
    if (block_number() >= blocks) return;
    Place corner = corner_of(block_number(), m, SIDE);
    stage(of_a, alpha.get(), a, corner, m, n);
    stage(of_b, beta.get(), b, corner, m, n);
    __syncthreads();
    int x = threadIdx.x, y = threadIdx.y, row = corner.row + x, column = corner.column + y;
    if (row < m && column < n) c(row, column) = of_a[y][x] + of_b[y][x];
}

template <class Real>
cublasStatus_t run_gemv(Call call, cublasOperation_t operation, int m, int n, const Real *alpha,
                        const Real *a, int lda, const Real *x, int incx, const Real *beta, Real *y,
                        int incy) {
    call.require_precision<Real>();
    call.require_operation(operation);
    call.require_at_least("m", m, 0);
    call.require_at_least("n", n, 0);
    call.require_leading("lda", lda, m, n);
    call.require(incx != 0 && incy != 0, "an increment is 0");
    if (m == 0 || n == 0) return call.status;
    int rows = operation == CUBLAS_OP_N ? m : n, columns = operation == CUBLAS_OP_N ? n : m;
    return run_squares(call, gemv<Real>, {rows, 1}, SIDE, 1, rows, columns, call.scalar(alpha),
                       matrix_at(a, lda, operation), vector_at(x, columns, incx), call.scalar(beta),
                       vector_at(y, rows, incy));
}

template <class Real>
cublasStatus_t run_ger(Call call, int m, int n, const Real *alpha, const Real *x, int incx,
                       const Real *y, int incy, Real *a, int lda) {
    call.require_precision<Real>();
    call.require_at_least("m", m, 0);
    call.require_at_least("n", n, 0);
    call.require(incx != 0 && incy != 0, "an increment is 0");
    call.require_leading("lda", lda, m, n);
    return run_squares(call, ger<Real>, {m, n}, SIDE, 1, m, n, call.scalar(alpha),
                       vector_at(x, m, incx), vector_at(y, n, incy), matrix_at(a, lda));
}

template <class Real>
cublasStatus_t run_geam(Call call, cublasOperation_t of_a, cublasOperation_t of_b, int m, int n,
                        const Real *alpha, const Real *a, int lda, const Real *beta, const Real *b,
                        int ldb, Real *c, int ldc) {
    call.require_precision<Real>();
    call.require_operation(of_a);
    call.require_operation(of_b);
    call.require_at_least("m", m, 0);
    call.require_at_least("n", n, 0);
    call.require_leading("lda", lda, m, n, of_a);
    call.require_leading("ldb", ldb, m, n, of_b);
    call.require_leading("ldc", ldc, m, n);
    if (m == 0 || n == 0) return call.status;
    call.require(c != a || (of_a == CUBLAS_OP_N && lda == ldc), "C is A, but is laid out otherwise");
    call.require(c != b || (of_b == CUBLAS_OP_N && ldb == ldc), "C is B, but is laid out otherwise");
    return run_squares(call, geam<Real>, {m, n}, SIDE, 1, m, n, call.scalar(alpha),
                       matrix_at(a, lda, of_a), call.scalar(beta), matrix_at(b, ldb, of_b),
                       matrix_at(c, ldc));
}

}  // namespace cuBLAS
