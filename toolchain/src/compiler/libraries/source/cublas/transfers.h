// Copies of vectors and matrices between the host and the device.
#pragma once
#include "call.h"

namespace cuBLAS {

struct Transfer {
    Call call;
    cudaMemcpyKind direction;
    // Null for a call that waits.
    const cudaStream_t *stream;

    cublasStatus_t vector(int n, int size, const void *x, int incx, void *y, int incy) {
        call.require_at_least("n", n, 0);
        call.require_at_least("incx", incx, 1);
        call.require_at_least("incy", incy, 1);
        return matrix(1, n, size, x, incx, y, incy);
    }

    cublasStatus_t matrix(int rows, int columns, int size, const void *a, int lda, void *b, int ldb) {
        call.require_at_least("rows", rows, 0);
        call.require_at_least("cols", columns, 0);
        call.require_at_least("elemSize", size, 1);
        call.require_leading("lda", lda, columns > 1 ? rows : 1, columns);
        call.require_leading("ldb", ldb, columns > 1 ? rows : 1, columns);
        if (call.failed() || rows == 0 || columns == 0) return call.status;
        size_t bytes = size;
        cudaError_t error = columns == 1 || (lda == rows && ldb == rows)
                                ? whole(b, a, bytes * rows * columns)
                                : by_columns(b, bytes * ldb, a, bytes * lda, bytes * rows, columns);
        return call.check(error, CUBLAS_STATUS_MAPPING_ERROR);
    }

    cudaError_t whole(void *to, const void *from, size_t bytes) const {
        if (stream) return cudaMemcpyAsync(to, from, bytes, direction, *stream);
        return cudaMemcpy(to, from, bytes, direction);
    }

    cudaError_t by_columns(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                           size_t bytes, size_t columns) const {
        if (stream) {
            return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, bytes, columns, direction, *stream);
        }
        return cudaMemcpy2D(to, to_pitch, from, from_pitch, bytes, columns, direction);
    }
};

}  // namespace cuBLAS

#define TRANSFERS(Verb, direction)                                                                 \
    cublasStatus_t cublas##Verb##Vector(int n, int size, const void *x, int incx, void *y,         \
                                        int incy) {                                                \
        cuBLAS::Transfer transfer = {cuBLAS::Call(__func__), direction, nullptr};                  \
        return transfer.vector(n, size, x, incx, y, incy);                                         \
    }                                                                                              \
    cublasStatus_t cublas##Verb##VectorAsync(int n, int size, const void *x, int incx, void *y,    \
                                             int incy, cudaStream_t stream) {                      \
        cuBLAS::Transfer transfer = {cuBLAS::Call(__func__), direction, &stream};                  \
        return transfer.vector(n, size, x, incx, y, incy);                                         \
    }                                                                                              \
    cublasStatus_t cublas##Verb##Matrix(int rows, int columns, int size, const void *a, int lda,   \
                                        void *b, int ldb) {                                        \
        cuBLAS::Transfer transfer = {cuBLAS::Call(__func__), direction, nullptr};                  \
        return transfer.matrix(rows, columns, size, a, lda, b, ldb);                               \
    }                                                                                              \
    cublasStatus_t cublas##Verb##MatrixAsync(int rows, int columns, int size, const void *a,       \
                                             int lda, void *b, int ldb, cudaStream_t stream) {     \
        cuBLAS::Transfer transfer = {cuBLAS::Call(__func__), direction, &stream};                  \
        return transfer.matrix(rows, columns, size, a, lda, b, ldb);                               \
    }

extern "C" {
TRANSFERS(Set, cudaMemcpyHostToDevice)
TRANSFERS(Get, cudaMemcpyDeviceToHost)
}
