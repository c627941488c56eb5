/* The legacy API of cuBLAS: no handles, scalars by value, and errors from `cublasGetError`. */
#ifndef CUBLAS_H_
#define CUBLAS_H_

#include "cublas_api.h"

typedef cublasStatus_t cublasStatus;

#ifdef __cplusplus
extern "C" {
#endif

cublasStatus cublasInit(void);
cublasStatus cublasShutdown(void);
cublasStatus cublasGetError(void);
cublasStatus cublasAlloc(int n, int size, void **made);
cublasStatus cublasFree(void *allocation);
cublasStatus cublasSetKernelStream(cudaStream_t stream);

/* In a file that includes both headers, the names that they share are those of cublas_v2.h. */
#ifndef CUBLAS_V2_H_
cublasStatus cublasGetVersion(int *version);

#define __FERMISIM_BLAS(S, s, Real)                                                                \
    int cublasI##s##amax(int, const Real *, int);                                                  \
    int cublasI##s##amin(int, const Real *, int);                                                  \
    Real cublas##S##asum(int, const Real *, int);                                                  \
    Real cublas##S##nrm2(int, const Real *, int);                                                  \
    Real cublas##S##dot(int, const Real *, int, const Real *, int);                                \
    void cublas##S##axpy(int, Real, const Real *, int, Real *, int);                               \
    void cublas##S##copy(int, const Real *, int, Real *, int);                                     \
    void cublas##S##scal(int, Real, Real *, int);                                                  \
    void cublas##S##swap(int, Real *, int, Real *, int);                                           \
    void cublas##S##rot(int, Real *, int, Real *, int, Real, Real);                                \
    void cublas##S##rotg(Real *, Real *, Real *, Real *);                                          \
    void cublas##S##rotm(int, Real *, int, Real *, int, const Real *);                             \
    void cublas##S##rotmg(Real *, Real *, Real *, const Real *, Real *);                           \
    void cublas##S##gemv(char, int, int, Real, const Real *, int, const Real *, int, Real, Real *, \
                         int);                                                                     \
    void cublas##S##ger(int, int, Real, const Real *, int, const Real *, int, Real *, int);        \
    void cublas##S##gemm(char, char, int, int, int, Real, const Real *, int, const Real *, int,    \
                         Real, Real *, int);
__FERMISIM_BLAS(S, s, float)
__FERMISIM_BLAS(D, d, double)
#undef __FERMISIM_BLAS
#endif

#ifdef __cplusplus
}
#endif

#endif
