// The `Ex` forms of gemm, which are told the types of their matrices at run time.
#pragma once
#include "gemm.h"

namespace cuBLAS {

inline const char *type_name(int type) {
#define FERMISIM_DATA_TYPE(name, number) if (type == (number)) return #name;
#define FERMISIM_COMPUTE_TYPE FERMISIM_DATA_TYPE
#include <fermisim/compute_types.inc>
#include <fermisim/data_types.inc>
#undef FERMISIM_COMPUTE_TYPE
#undef FERMISIM_DATA_TYPE
    return "an unknown type";
}

// The `FAST` types allow a lower precision, and do not demand it.
inline int precision_of(int compute_type) {
    switch (compute_type) {
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32: return CUDA_R_32F;
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC: return CUDA_R_64F;
    default: return compute_type;
    }
}

struct TypedBatch {
    const void *first;
    cudaDataType type;
    int leading;
    long long stride = 0;
    const void *const *list = nullptr;

    template <class Real> Batch<Real> as() const {
        return {(Real *)first, leading, stride, (Real *const *)list};
    }
};

inline cublasStatus_t run_typed_gemm(Call call, cublasOperation_t of_a, cublasOperation_t of_b, int m,
                                     int n, int k, const void *alpha, TypedBatch a, TypedBatch b,
                                     const void *beta, TypedBatch c, int count, int compute_type) {
    auto run_as = [&](auto zero) {
        using Real = decltype(zero);
        return run_gemm(call, of_a, of_b, m, n, k, (const Real *)alpha, a.as<const Real>(),
                        b.as<const Real>(), (const Real *)beta, c.as<Real>(), count);
    };
    int type = precision_of(compute_type);
    if (a.type == type && b.type == type && c.type == type) {
        if (type == CUDA_R_32F) return run_as(0.0f);
        if (type == CUDA_R_64F) return run_as(0.0);
    }
    char problem[160];
    snprintf(problem, sizeof problem, "%s times %s into %s, computed as %s, is not implemented",
             type_name(a.type), type_name(b.type), type_name(c.type), type_name(compute_type));
    return call.fail(CUBLAS_STATUS_NOT_SUPPORTED, problem, "all must be 32F, or all 64F");
}

}  // namespace cuBLAS

extern "C" {

cublasStatus_t cublasSgemmEx(cublasHandle_t handle, cublasOperation_t of_a, cublasOperation_t of_b,
                             int m, int n, int k, const float *alpha, const void *a,
                             cudaDataType a_type, int lda, const void *b, cudaDataType b_type,
                             int ldb, const float *beta, void *c, cudaDataType c_type, int ldc) {
    return cuBLAS::run_typed_gemm({__func__, handle}, of_a, of_b, m, n, k, alpha, {a, a_type, lda},
                                  {b, b_type, ldb}, beta, {c, c_type, ldc}, 1, CUBLAS_COMPUTE_32F);
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t of_a, cublasOperation_t of_b,
                            int m, int n, int k, const void *alpha, const void *a,
                            cudaDataType a_type, int lda, const void *b, cudaDataType b_type, int ldb,
                            const void *beta, void *c, cudaDataType c_type, int ldc,
                            int compute_type, cublasGemmAlgo_t) {
    return cuBLAS::run_typed_gemm({__func__, handle}, of_a, of_b, m, n, k, alpha, {a, a_type, lda},
                                  {b, b_type, ldb}, beta, {c, c_type, ldc}, 1, compute_type);
}

cublasStatus_t cublasGemmBatchedEx(cublasHandle_t handle, cublasOperation_t of_a,
                                   cublasOperation_t of_b, int m, int n, int k, const void *alpha,
                                   const void *const *a, cudaDataType a_type, int lda,
                                   const void *const *b, cudaDataType b_type, int ldb,
                                   const void *beta, void *const *c, cudaDataType c_type, int ldc,
                                   int count, int compute_type, cublasGemmAlgo_t) {
    return cuBLAS::run_typed_gemm({__func__, handle}, of_a, of_b, m, n, k, alpha,
                                  {nullptr, a_type, lda, 0, a}, {nullptr, b_type, ldb, 0, b}, beta,
                                  {nullptr, c_type, ldc, 0, c}, count, compute_type);
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t of_a,
                                          cublasOperation_t of_b, int m, int n, int k,
                                          const void *alpha, const void *a, cudaDataType a_type,
                                          int lda, long long a_stride, const void *b,
                                          cudaDataType b_type, int ldb, long long b_stride,
                                          const void *beta, void *c, cudaDataType c_type, int ldc,
                                          long long c_stride, int count, int compute_type,
                                          cublasGemmAlgo_t) {
    return cuBLAS::run_typed_gemm({__func__, handle}, of_a, of_b, m, n, k, alpha,
                                  {a, a_type, lda, a_stride}, {b, b_type, ldb, b_stride}, beta,
                                  {c, c_type, ldc, c_stride}, count, compute_type);
}

}  // extern "C"
