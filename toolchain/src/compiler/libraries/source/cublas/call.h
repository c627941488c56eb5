// A handle, and the checks and launches of one call that is made with it.
#pragma once
#include "../support.h"
#include "operands.h"

#include <pthread.h>

struct cublasContext {
    static constexpr int SCRATCHES = 16, SCRATCH_BYTES = 4096;

    cudaStream_t stream;
    cublasPointerMode_t pointer_mode;
    cublasMath_t math_mode;
    cublasAtomicsMode_t atomics_mode;
    bool has_doubles;

    // Device memory for reductions. Streams run side by side, so each has a part of its own.
    char *scratch;
    cudaStream_t scratch_owners[SCRATCHES];
    int scratches_owned;
    pthread_mutex_t scratch_lock;
};

namespace cuBLAS {
using namespace fermisim_support;

// The first thing that fails decides the status and is explained. After it nothing is launched.
struct Call {
    const char *name;
    cublasHandle_t handle;
    cublasStatus_t status = CUBLAS_STATUS_SUCCESS;

    explicit Call(const char *name) : name(name), handle(nullptr) {}

    Call(const char *name, cublasHandle_t handle) : name(name), handle(handle) {
        if (!handle) fail(CUBLAS_STATUS_NOT_INITIALIZED, "the handle is null", "see `cublasCreate`");
    }

    bool failed() const { return status != CUBLAS_STATUS_SUCCESS; }

    cublasStatus_t fail(cublasStatus_t why, const char *reason, const char *help = nullptr) {
        if (failed()) return status;
        tell(help, "`%s` failed: %s", name, reason);
        return status = why;
    }

    void require(bool holds, const char *problem) {
        if (!holds) fail(CUBLAS_STATUS_INVALID_VALUE, problem);
    }

    void require_at_least(const char *argument, int value, int least) {
        char problem[80];
        snprintf(problem, sizeof problem, "`%s` is %d, and must be at least %d", argument, value, least);
        require(value >= least, problem);
    }

    void require_operation(cublasOperation_t operation) {
        require((unsigned)operation <= CUBLAS_OP_C, "the operation is not N, T or C");
    }

    // For a matrix that has so many rows and columns after `operation`.
    void require_leading(const char *argument, int leading, int rows, int columns,
                         cublasOperation_t operation = CUBLAS_OP_N) {
        int stored_rows = operation == CUBLAS_OP_N ? rows : columns;
        require_at_least(argument, leading, stored_rows > 1 ? stored_rows : 1);
    }

    template <class Real> void require_precision() {
        if (sizeof(Real) == sizeof(double) && !failed() && !handle->has_doubles) {
            fail(CUBLAS_STATUS_ARCH_MISMATCH, NO_DOUBLES, TRY_DOUBLES);
        }
    }

    // For calls of the runtime, which explain their own failures.
    cublasStatus_t check(cudaError_t error, cublasStatus_t why = CUBLAS_STATUS_EXECUTION_FAILED) {
        return error == cudaSuccess ? status : fail(why, cudaGetErrorString(error));
    }

    bool has_device_scalars() const {
        return handle && handle->pointer_mode == CUBLAS_POINTER_MODE_DEVICE;
    }

    template <class Real> Scalar<Real> scalar(const Real *given) {
        require(given, "the pointer to a scalar is null");
        if (failed() || has_device_scalars()) return {0, given};
        return {*given, nullptr};
    }

    template <class... Parameters>
    cublasStatus_t run(void (*kernel)(Parameters...), dim3 grid, dim3 block,
                       typename Exactly<Parameters>::Type... arguments) {
        if (failed()) return status;
        return check(launch(kernel, grid, block, handle->stream, arguments...));
    }
};

}  // namespace cuBLAS
