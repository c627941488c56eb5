// The routines under the names of cublas_v2.h, in each precision.
#pragma once
#include "gemm.h"
#include "reductions.h"
#include "rotations.h"

#define V2_ROUTINES(S, s, Real)                                                                    \
    cublasStatus_t cublasI##s##amax_v2(cublasHandle_t h, int n, const Real *x, int incx, int *i) { \
        return cuBLAS::run_amax({"cublasI" #s "amax", h}, n, x, incx, i);                          \
    }                                                                                              \
    cublasStatus_t cublasI##s##amin_v2(cublasHandle_t h, int n, const Real *x, int incx, int *i) { \
        return cuBLAS::run_amin({"cublasI" #s "amin", h}, n, x, incx, i);                          \
    }                                                                                              \
    cublasStatus_t cublas##S##asum_v2(cublasHandle_t h, int n, const Real *x, int incx, Real *r) { \
        return cuBLAS::run_asum({"cublas" #S "asum", h}, n, x, incx, r);                           \
    }                                                                                              \
    cublasStatus_t cublas##S##nrm2_v2(cublasHandle_t h, int n, const Real *x, int incx, Real *r) { \
        return cuBLAS::run_nrm2({"cublas" #S "nrm2", h}, n, x, incx, r);                           \
    }                                                                                              \
    cublasStatus_t cublas##S##dot_v2(cublasHandle_t h, int n, const Real *x, int incx,             \
                                     const Real *y, int incy, Real *r) {                           \
        return cuBLAS::run_dot({"cublas" #S "dot", h}, n, x, incx, y, incy, r);                    \
    }                                                                                              \
    cublasStatus_t cublas##S##axpy_v2(cublasHandle_t h, int n, const Real *alpha, const Real *x,   \
                                      int incx, Real *y, int incy) {                               \
        return cuBLAS::run_axpy({"cublas" #S "axpy", h}, n, alpha, x, incx, y, incy);              \
    }                                                                                              \
    cublasStatus_t cublas##S##copy_v2(cublasHandle_t h, int n, const Real *x, int incx, Real *y,   \
                                      int incy) {                                                  \
        return cuBLAS::run_copy({"cublas" #S "copy", h}, n, x, incx, y, incy);                     \
    }                                                                                              \
    cublasStatus_t cublas##S##scal_v2(cublasHandle_t h, int n, const Real *alpha, Real *x,         \
                                      int incx) {                                                  \
        return cuBLAS::run_scal({"cublas" #S "scal", h}, n, alpha, x, incx);                       \
    }                                                                                              \
    cublasStatus_t cublas##S##swap_v2(cublasHandle_t h, int n, Real *x, int incx, Real *y,         \
                                      int incy) {                                                  \
        return cuBLAS::run_swap({"cublas" #S "swap", h}, n, x, incx, y, incy);                     \
    }                                                                                              \
    cublasStatus_t cublas##S##rot_v2(cublasHandle_t h, int n, Real *x, int incx, Real *y,          \
                                     int incy, const Real *cosine, const Real *sine) {             \
        return cuBLAS::run_rot({"cublas" #S "rot", h}, n, x, incx, y, incy, cosine, sine);         \
    }                                                                                              \
    cublasStatus_t cublas##S##rotg_v2(cublasHandle_t h, Real *a, Real *b, Real *c, Real *sine) {   \
        return cuBLAS::run_rotg({"cublas" #S "rotg", h}, a, b, c, sine);                           \
    }                                                                                              \
    cublasStatus_t cublas##S##rotm_v2(cublasHandle_t h, int n, Real *x, int incx, Real *y,         \
                                      int incy, const Real *stored) {                              \
        return cuBLAS::run_rotm({"cublas" #S "rotm", h}, n, x, incx, y, incy, stored);             \
    }                                                                                              \
    cublasStatus_t cublas##S##rotmg_v2(cublasHandle_t h, Real *d1, Real *d2, Real *x,              \
                                       const Real *y, Real *stored) {                              \
        return cuBLAS::run_rotmg({"cublas" #S "rotmg", h}, d1, d2, x, y, stored);                  \
    }                                                                                              \
    cublasStatus_t cublas##S##gemv_v2(cublasHandle_t h, cublasOperation_t of_a, int m, int n,      \
                                      const Real *alpha, const Real *a, int lda, const Real *x,    \
                                      int incx, const Real *beta, Real *y, int incy) {             \
        return cuBLAS::run_gemv({"cublas" #S "gemv", h}, of_a, m, n, alpha, a, lda, x, incx, beta, \
                                y, incy);                                                          \
    }                                                                                              \
    cublasStatus_t cublas##S##ger_v2(cublasHandle_t h, int m, int n, const Real *alpha,            \
                                     const Real *x, int incx, const Real *y, int incy, Real *a,    \
                                     int lda) {                                                    \
        return cuBLAS::run_ger({"cublas" #S "ger", h}, m, n, alpha, x, incx, y, incy, a, lda);     \
    }                                                                                              \
    cublasStatus_t cublas##S##geam(cublasHandle_t h, cublasOperation_t of_a,                       \
                                   cublasOperation_t of_b, int m, int n, const Real *alpha,        \
                                   const Real *a, int lda, const Real *beta, const Real *b,        \
                                   int ldb, Real *c, int ldc) {                                    \
        return cuBLAS::run_geam({__func__, h}, of_a, of_b, m, n, alpha, a, lda, beta, b, ldb, c,   \
                                ldc);                                                              \
    }                                                                                              \
    cublasStatus_t cublas##S##gemm_v2(cublasHandle_t h, cublasOperation_t of_a,                    \
                                      cublasOperation_t of_b, int m, int n, int k,                 \
                                      const Real *alpha, const Real *a, int lda, const Real *b,    \
                                      int ldb, const Real *beta, Real *c, int ldc) {               \
        return cuBLAS::run_gemm({"cublas" #S "gemm", h}, of_a, of_b, m, n, k, alpha, {a, lda},     \
                                {b, ldb}, beta, {c, ldc});                                         \
    }                                                                                              \
    cublasStatus_t cublas##S##gemmBatched(                                                         \
        cublasHandle_t h, cublasOperation_t of_a, cublasOperation_t of_b, int m, int n, int k,     \
        const Real *alpha, const Real *const *a, int lda, const Real *const *b, int ldb,           \
        const Real *beta, Real *const *c, int ldc, int count) {                                    \
        return cuBLAS::run_gemm({__func__, h}, of_a, of_b, m, n, k, alpha, {nullptr, lda, 0, a},   \
                                {nullptr, ldb, 0, b}, beta, {nullptr, ldc, 0, c}, count);          \
    }                                                                                              \
    cublasStatus_t cublas##S##gemmStridedBatched(                                                  \
        cublasHandle_t h, cublasOperation_t of_a, cublasOperation_t of_b, int m, int n, int k,     \
        const Real *alpha, const Real *a, int lda, long long a_stride, const Real *b, int ldb,     \
        long long b_stride, const Real *beta, Real *c, int ldc, long long c_stride, int count) {   \
        return cuBLAS::run_gemm({__func__, h}, of_a, of_b, m, n, k, alpha, {a, lda, a_stride},     \
                                {b, ldb, b_stride}, beta, {c, ldc, c_stride}, count);              \
    }

extern "C" {
V2_ROUTINES(S, s, float)
V2_ROUTINES(D, d, double)
}
