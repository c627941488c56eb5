// The API of cublas.h: that of cublas_v2.h with one hidden handle, and a status that is kept.
#pragma once
#include "handles.h"

namespace cuBLAS {
namespace legacy {

static cublasHandle_t the_handle;
static pthread_mutex_t handle_lock = PTHREAD_MUTEX_INITIALIZER;
static __thread cublasStatus_t last_error;

inline cublasStatus_t keep(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS) last_error = status;
    return status;
}

inline cublasStatus_t start() {
    pthread_mutex_lock(&handle_lock);
    cublasStatus_t status = the_handle ? CUBLAS_STATUS_SUCCESS : create(Call("cublasInit"), &the_handle);
    pthread_mutex_unlock(&handle_lock);
    return keep(status);
}

// Many programs leave `cublasInit` out, so the first call makes the handle.
template <class... Parameters>
cublasStatus_t call(cublasStatus_t (*routine)(cublasHandle_t, Parameters...),
                    typename Exactly<Parameters>::Type... arguments) {
    cublasStatus_t status = start();
    return status != CUBLAS_STATUS_SUCCESS ? status : keep(routine(the_handle, arguments...));
}

template <class Result, class Routine, class... Arguments>
Result result_of(Routine routine, Arguments... arguments) {
    Result result = 0;
    call(routine, arguments..., &result);
    return result;
}

inline cublasOperation_t operation(char letter) {
    switch (letter) {
    case 'N': case 'n': return CUBLAS_OP_N;
    case 'T': case 't': return CUBLAS_OP_T;
    case 'C': case 'c': return CUBLAS_OP_C;
    default: return cublasOperation_t(CUBLAS_OP_C + 1);
    }
}

}  // namespace legacy
}  // namespace cuBLAS

namespace legacy = cuBLAS::legacy;

#define LEGACY_ROUTINES(S, s, Real)                                                                \
    int cublasI##s##amax(int n, const Real *x, int incx) {                                         \
        return legacy::result_of<int>(cublasI##s##amax_v2, n, x, incx);                            \
    }                                                                                              \
    int cublasI##s##amin(int n, const Real *x, int incx) {                                         \
        return legacy::result_of<int>(cublasI##s##amin_v2, n, x, incx);                            \
    }                                                                                              \
    Real cublas##S##asum(int n, const Real *x, int incx) {                                         \
        return legacy::result_of<Real>(cublas##S##asum_v2, n, x, incx);                            \
    }                                                                                              \
    Real cublas##S##nrm2(int n, const Real *x, int incx) {                                         \
        return legacy::result_of<Real>(cublas##S##nrm2_v2, n, x, incx);                            \
    }                                                                                              \
    Real cublas##S##dot(int n, const Real *x, int incx, const Real *y, int incy) {                 \
        return legacy::result_of<Real>(cublas##S##dot_v2, n, x, incx, y, incy);                    \
    }                                                                                              \
    void cublas##S##axpy(int n, Real alpha, const Real *x, int incx, Real *y, int incy) {          \
        legacy::call(cublas##S##axpy_v2, n, &alpha, x, incx, y, incy);                             \
    }                                                                                              \
    void cublas##S##copy(int n, const Real *x, int incx, Real *y, int incy) {                      \
        legacy::call(cublas##S##copy_v2, n, x, incx, y, incy);                                     \
    }                                                                                              \
    void cublas##S##scal(int n, Real alpha, Real *x, int incx) {                                   \
        legacy::call(cublas##S##scal_v2, n, &alpha, x, incx);                                      \
    }                                                                                              \
    void cublas##S##swap(int n, Real *x, int incx, Real *y, int incy) {                            \
        legacy::call(cublas##S##swap_v2, n, x, incx, y, incy);                                     \
    }                                                                                              \
    void cublas##S##rot(int n, Real *x, int incx, Real *y, int incy, Real cosine, Real sine) {     \
        legacy::call(cublas##S##rot_v2, n, x, incx, y, incy, &cosine, &sine);                      \
    }                                                                                              \
    void cublas##S##rotg(Real *a, Real *b, Real *cosine, Real *sine) {                             \
        legacy::call(cublas##S##rotg_v2, a, b, cosine, sine);                                      \
    }                                                                                              \
    void cublas##S##rotm(int n, Real *x, int incx, Real *y, int incy, const Real *stored) {        \
        legacy::call(cublas##S##rotm_v2, n, x, incx, y, incy, stored);                             \
    }                                                                                              \
    void cublas##S##rotmg(Real *d1, Real *d2, Real *x, const Real *y, Real *stored) {              \
        legacy::call(cublas##S##rotmg_v2, d1, d2, x, y, stored);                                   \
    }                                                                                              \
    void cublas##S##gemv(char of_a, int m, int n, Real alpha, const Real *a, int lda,              \
                         const Real *x, int incx, Real beta, Real *y, int incy) {                  \
        legacy::call(cublas##S##gemv_v2, legacy::operation(of_a), m, n, &alpha, a, lda, x, incx,   \
                     &beta, y, incy);                                                              \
    }                                                                                              \
    void cublas##S##ger(int m, int n, Real alpha, const Real *x, int incx, const Real *y,          \
                        int incy, Real *a, int lda) {                                              \
        legacy::call(cublas##S##ger_v2, m, n, &alpha, x, incx, y, incy, a, lda);                   \
    }                                                                                              \
    void cublas##S##gemm(char of_a, char of_b, int m, int n, int k, Real alpha, const Real *a,     \
                         int lda, const Real *b, int ldb, Real beta, Real *c, int ldc) {           \
        legacy::call(cublas##S##gemm_v2, legacy::operation(of_a), legacy::operation(of_b), m, n,   \
                     k, &alpha, a, lda, b, ldb, &beta, c, ldc);                                    \
    }

extern "C" {

LEGACY_ROUTINES(S, s, float)
LEGACY_ROUTINES(D, d, double)

cublasStatus cublasInit() { return legacy::start(); }

cublasStatus cublasShutdown() {
    pthread_mutex_lock(&legacy::handle_lock);
    if (legacy::the_handle) cublasDestroy_v2(legacy::the_handle);
    legacy::the_handle = nullptr;
    pthread_mutex_unlock(&legacy::handle_lock);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus cublasGetError() {
    cublasStatus status = legacy::last_error;
    legacy::last_error = CUBLAS_STATUS_SUCCESS;
    return status;
}

cublasStatus cublasGetVersion(int *version) { return cublasGetVersion_v2(nullptr, version); }

cublasStatus cublasSetKernelStream(cudaStream_t stream) { return legacy::call(cublasSetStream_v2, stream); }

cublasStatus cublasAlloc(int n, int size, void **made) {
    cuBLAS::Call call(__func__);
    call.require_at_least("n", n, 1);
    call.require_at_least("elemSize", size, 1);
    call.require(made, "the pointer to the result is null");
    if (!call.failed()) call.check(cudaMalloc(made, (size_t)n * size), CUBLAS_STATUS_ALLOC_FAILED);
    return legacy::keep(call.status);
}

cublasStatus cublasFree(void *allocation) {
    return legacy::keep(cuBLAS::Call(__func__).check(cudaFree(allocation), CUBLAS_STATUS_INTERNAL_ERROR));
}

}  // extern "C"
