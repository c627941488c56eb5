/* The types and calls of cuBLAS. Programs include cublas_v2.h, or cublas.h for the legacy API. */
#ifndef CUBLAS_API_H_
#define CUBLAS_API_H_

#include <stdint.h>

#include "cuComplex.h"
#include "cuda_runtime.h"
#include "library_types.h"

/* NVIDIA's header brings this in, and programs count on it. */
#if defined __cplusplus && __cplusplus >= 201103L
#include "cuda_fp16.h"
#endif

#define CUBLAS_VER_MAJOR 11
#define CUBLAS_VER_MINOR 0
#define CUBLAS_VER_PATCH 0
#define CUBLAS_VERSION (CUBLAS_VER_MAJOR * 10000 + CUBLAS_VER_MINOR * 100 + CUBLAS_VER_PATCH)
#define CUBLASAPI
#define CUBLASWINAPI

typedef enum {
    CUBLAS_STATUS_SUCCESS = 0,
    CUBLAS_STATUS_NOT_INITIALIZED = 1,
    CUBLAS_STATUS_ALLOC_FAILED = 3,
    CUBLAS_STATUS_INVALID_VALUE = 7,
    CUBLAS_STATUS_ARCH_MISMATCH = 8,
    CUBLAS_STATUS_MAPPING_ERROR = 11,
    CUBLAS_STATUS_EXECUTION_FAILED = 13,
    CUBLAS_STATUS_INTERNAL_ERROR = 14,
    CUBLAS_STATUS_NOT_SUPPORTED = 15,
    CUBLAS_STATUS_LICENSE_ERROR = 16
} cublasStatus_t;

typedef enum { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C, CUBLAS_OP_HERMITAN = 2 } cublasOperation_t;
typedef enum { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE } cublasPointerMode_t;
typedef enum { CUBLAS_ATOMICS_NOT_ALLOWED, CUBLAS_ATOMICS_ALLOWED } cublasAtomicsMode_t;
typedef enum { CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT } cublasDiagType_t;
typedef enum { CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT } cublasSideMode_t;

typedef enum {
    CUBLAS_FILL_MODE_LOWER,
    CUBLAS_FILL_MODE_UPPER,
    CUBLAS_FILL_MODE_FULL
} cublasFillMode_t;

typedef enum {
    CUBLAS_DEFAULT_MATH,
    CUBLAS_TENSOR_OP_MATH,
    CUBLAS_PEDANTIC_MATH,
    CUBLAS_TF32_TENSOR_OP_MATH,
    CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16
} cublasMath_t;

typedef enum {
#define FERMISIM_COMPUTE_TYPE(name, number) name = number,
#include "fermisim/compute_types.inc"
#undef FERMISIM_COMPUTE_TYPE
} cublasComputeType_t;

typedef enum {
    CUBLAS_GEMM_DFALT = -1,
    CUBLAS_GEMM_DEFAULT = -1,
    CUBLAS_GEMM_ALGO0, CUBLAS_GEMM_ALGO1, CUBLAS_GEMM_ALGO2, CUBLAS_GEMM_ALGO3, CUBLAS_GEMM_ALGO4,
    CUBLAS_GEMM_ALGO5, CUBLAS_GEMM_ALGO6, CUBLAS_GEMM_ALGO7, CUBLAS_GEMM_ALGO8, CUBLAS_GEMM_ALGO9,
    CUBLAS_GEMM_ALGO10, CUBLAS_GEMM_ALGO11, CUBLAS_GEMM_ALGO12, CUBLAS_GEMM_ALGO13,
    CUBLAS_GEMM_ALGO14, CUBLAS_GEMM_ALGO15, CUBLAS_GEMM_ALGO16, CUBLAS_GEMM_ALGO17,
    CUBLAS_GEMM_ALGO18, CUBLAS_GEMM_ALGO19, CUBLAS_GEMM_ALGO20, CUBLAS_GEMM_ALGO21,
    CUBLAS_GEMM_ALGO22, CUBLAS_GEMM_ALGO23,
    CUBLAS_GEMM_DFALT_TENSOR_OP = 99,
    CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99,
    CUBLAS_GEMM_ALGO0_TENSOR_OP, CUBLAS_GEMM_ALGO1_TENSOR_OP, CUBLAS_GEMM_ALGO2_TENSOR_OP,
    CUBLAS_GEMM_ALGO3_TENSOR_OP, CUBLAS_GEMM_ALGO4_TENSOR_OP, CUBLAS_GEMM_ALGO5_TENSOR_OP,
    CUBLAS_GEMM_ALGO6_TENSOR_OP, CUBLAS_GEMM_ALGO7_TENSOR_OP, CUBLAS_GEMM_ALGO8_TENSOR_OP,
    CUBLAS_GEMM_ALGO9_TENSOR_OP, CUBLAS_GEMM_ALGO10_TENSOR_OP, CUBLAS_GEMM_ALGO11_TENSOR_OP,
    CUBLAS_GEMM_ALGO12_TENSOR_OP, CUBLAS_GEMM_ALGO13_TENSOR_OP, CUBLAS_GEMM_ALGO14_TENSOR_OP,
    CUBLAS_GEMM_ALGO15_TENSOR_OP
} cublasGemmAlgo_t;

typedef cudaDataType cublasDataType_t;
typedef struct cublasContext *cublasHandle_t;

#ifdef __cplusplus
extern "C" {
#endif

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle);
cublasStatus_t cublasDestroy_v2(cublasHandle_t handle);
cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream);
cublasStatus_t cublasGetStream_v2(cublasHandle_t handle, cudaStream_t *stream);
cublasStatus_t cublasSetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t mode);
cublasStatus_t cublasGetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t *mode);
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode);
cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t *mode);
cublasStatus_t cublasSetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t mode);
cublasStatus_t cublasGetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t *mode);
cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void *workspace, size_t bytes);
cublasStatus_t cublasGetVersion_v2(cublasHandle_t handle, int *version);
cublasStatus_t cublasGetProperty(libraryPropertyType property, int *value);
size_t cublasGetCudartVersion(void);
const char *cublasGetStatusName(cublasStatus_t status);
const char *cublasGetStatusString(cublasStatus_t status);

cublasStatus_t cublasSetVector(int n, int size, const void *x, int incx, void *y, int incy);
cublasStatus_t cublasGetVector(int n, int size, const void *x, int incx, void *y, int incy);
cublasStatus_t cublasSetMatrix(int rows, int cols, int size, const void *a, int lda, void *b,
                               int ldb);
cublasStatus_t cublasGetMatrix(int rows, int cols, int size, const void *a, int lda, void *b,
                               int ldb);
cublasStatus_t cublasSetVectorAsync(int n, int size, const void *x, int incx, void *y, int incy,
                                    cudaStream_t stream);
cublasStatus_t cublasGetVectorAsync(int n, int size, const void *x, int incx, void *y, int incy,
                                    cudaStream_t stream);
cublasStatus_t cublasSetMatrixAsync(int rows, int cols, int size, const void *a, int lda, void *b,
                                    int ldb, cudaStream_t stream);
cublasStatus_t cublasGetMatrixAsync(int rows, int cols, int size, const void *a, int lda, void *b,
                                    int ldb, cudaStream_t stream);

#define __FERMISIM_BLAS(S, s, Real)                                                                \
    cublasStatus_t cublasI##s##amax_v2(cublasHandle_t, int, const Real *, int, int *);             \
    cublasStatus_t cublasI##s##amin_v2(cublasHandle_t, int, const Real *, int, int *);             \
    cublasStatus_t cublas##S##asum_v2(cublasHandle_t, int, const Real *, int, Real *);             \
    cublasStatus_t cublas##S##nrm2_v2(cublasHandle_t, int, const Real *, int, Real *);             \
    cublasStatus_t cublas##S##dot_v2(cublasHandle_t, int, const Real *, int, const Real *, int,    \
                                     Real *);                                                      \
    cublasStatus_t cublas##S##axpy_v2(cublasHandle_t, int, const Real *, const Real *, int, Real *,\
                                      int);                                                        \
    cublasStatus_t cublas##S##copy_v2(cublasHandle_t, int, const Real *, int, Real *, int);        \
    cublasStatus_t cublas##S##scal_v2(cublasHandle_t, int, const Real *, Real *, int);             \
    cublasStatus_t cublas##S##swap_v2(cublasHandle_t, int, Real *, int, Real *, int);              \
    cublasStatus_t cublas##S##rot_v2(cublasHandle_t, int, Real *, int, Real *, int, const Real *,  \
                                     const Real *);                                                \
    cublasStatus_t cublas##S##rotg_v2(cublasHandle_t, Real *, Real *, Real *, Real *);             \
    cublasStatus_t cublas##S##rotm_v2(cublasHandle_t, int, Real *, int, Real *, int, const Real *);\
    cublasStatus_t cublas##S##rotmg_v2(cublasHandle_t, Real *, Real *, Real *, const Real *,       \
                                       Real *);                                                    \
    cublasStatus_t cublas##S##gemv_v2(cublasHandle_t, cublasOperation_t, int, int, const Real *,   \
                                      const Real *, int, const Real *, int, const Real *, Real *,  \
                                      int);                                                        \
    cublasStatus_t cublas##S##ger_v2(cublasHandle_t, int, int, const Real *, const Real *, int,    \
                                     const Real *, int, Real *, int);                              \
    cublasStatus_t cublas##S##gemm_v2(cublasHandle_t, cublasOperation_t, cublasOperation_t, int,   \
                                      int, int, const Real *, const Real *, int, const Real *, int,\
                                      const Real *, Real *, int);                                  \
    cublasStatus_t cublas##S##gemmBatched(                                                         \
        cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const Real *,         \
        const Real *const *, int, const Real *const *, int, const Real *, Real *const *, int, int);\
    cublasStatus_t cublas##S##gemmStridedBatched(                                                  \
        cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const Real *,         \
        const Real *, int, long long, const Real *, int, long long, const Real *, Real *, int,     \
        long long, int);                                                                           \
    cublasStatus_t cublas##S##geam(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, \
                                   const Real *, const Real *, int, const Real *, const Real *,    \
                                   int, Real *, int);
__FERMISIM_BLAS(S, s, float)
__FERMISIM_BLAS(D, d, double)
#undef __FERMISIM_BLAS

/* Before CUDA 11 the type to compute in was a `cudaDataType`. As an `int` it can be either. */
cublasStatus_t cublasGemmEx(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                            const void *, const void *, cudaDataType, int, const void *,
                            cudaDataType, int, const void *, void *, cudaDataType, int,
                            int compute_type, cublasGemmAlgo_t);
cublasStatus_t cublasGemmBatchedEx(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int,
                                   int, const void *, const void *const *, cudaDataType, int,
                                   const void *const *, cudaDataType, int, const void *,
                                   void *const *, cudaDataType, int, int, int compute_type,
                                   cublasGemmAlgo_t);
cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t, cublasOperation_t, cublasOperation_t, int,
                                          int, int, const void *, const void *, cudaDataType, int,
                                          long long, const void *, cudaDataType, int, long long,
                                          const void *, void *, cudaDataType, int, long long, int,
                                          int compute_type, cublasGemmAlgo_t);
cublasStatus_t cublasSgemmEx(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                             const float *, const void *, cudaDataType, int, const void *,
                             cudaDataType, int, const float *, void *, cudaDataType, int);

/* Programs name these on paths that they may never take. */
#ifdef __cplusplus
#define FERMISIM_REFUSED_CALL(name) cublasStatus_t name(...);
#elif defined CUBLAS_H_ /* C wants the first parameter: a size or a letter here, and else a handle. */
#define FERMISIM_REFUSED_CALL(name) cublasStatus_t name(int, ...);
#else
#define FERMISIM_REFUSED_CALL(name) cublasStatus_t name(const void *, ...);
#endif
#include "fermisim/cublas_refused.inc"
#undef FERMISIM_REFUSED_CALL

#ifdef __cplusplus
}
#endif

#endif
