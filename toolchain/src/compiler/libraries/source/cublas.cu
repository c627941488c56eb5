// cuBLAS. It is one file to the compiler, because starting clang costs more than most parts do.
#include <cublas.h>

#include "cublas/handles.h"
#include "cublas/legacy.h"
#include "cublas/transfers.h"
#include "cublas/typed_gemm.h"
#include "cublas/v2.h"

__attribute__((noinline)) static cublasStatus_t refuse(const char *name) {
    fermisim_support::tell_unimplemented(name);
    return legacy::keep(CUBLAS_STATUS_NOT_SUPPORTED);
}

#define FERMISIM_REFUSED_CALL(name) extern "C" cublasStatus_t name(...) { return refuse(#name); }
#include <fermisim/cublas_refused.inc>
