// Making a handle, its settings, and what the library says about itself.
#pragma once
#include "elementwise.h"

#include <stdlib.h>

namespace cuBLAS {

inline cublasStatus_t create(Call call, cublasHandle_t *made) {
    call.require(made, "the pointer to the handle is null");
    call.check(load_module_of(copy<float>), CUBLAS_STATUS_NOT_INITIALIZED);
    if (call.failed()) return call.status;
    auto *handle = (cublasHandle_t)calloc(1, sizeof(cublasContext));
    if (!handle) return call.fail(CUBLAS_STATUS_ALLOC_FAILED, "the host is out of memory");
    size_t bytes = cublasContext::SCRATCHES * cublasContext::SCRATCH_BYTES;
    if (call.check(cudaMalloc(&handle->scratch, bytes), CUBLAS_STATUS_ALLOC_FAILED)) {
        free(handle);
        return call.status;
    }
    handle->has_doubles = device_has_doubles();
    pthread_mutex_init(&handle->scratch_lock, nullptr);
    *made = handle;
    return call.status;
}

template <class T> cublasStatus_t set(Call call, T cublasContext::*setting, T value, bool is_valid = true) {
    call.require(is_valid, "there is no such mode");
    if (!call.failed()) call.handle->*setting = value;
    return call.status;
}

template <class T> cublasStatus_t give(Call call, T *place, T value) {
    call.require(place, "the pointer to the result is null");
    if (!call.failed()) *place = value;
    return call.status;
}

template <class T> cublasStatus_t get(Call call, T cublasContext::*setting, T *place) {
    return call.failed() ? call.status : give(call, place, call.handle->*setting);
}

struct StatusText {
    const char *name, *meaning;
};

inline StatusText text_of(cublasStatus_t status) {
    switch (status) {
#define STATUS(name, meaning) case name: return {#name, meaning}
        STATUS(CUBLAS_STATUS_SUCCESS, "success");
        STATUS(CUBLAS_STATUS_NOT_INITIALIZED, "the library was not initialized");
        STATUS(CUBLAS_STATUS_ALLOC_FAILED, "memory could not be allocated");
        STATUS(CUBLAS_STATUS_INVALID_VALUE, "an argument has an invalid value");
        STATUS(CUBLAS_STATUS_ARCH_MISMATCH, "the device lacks a feature that the call needs");
        STATUS(CUBLAS_STATUS_MAPPING_ERROR, "device memory could not be accessed");
        STATUS(CUBLAS_STATUS_EXECUTION_FAILED, "a kernel could not be run");
        STATUS(CUBLAS_STATUS_INTERNAL_ERROR, "an internal operation failed");
        STATUS(CUBLAS_STATUS_NOT_SUPPORTED, "the call is not supported");
        STATUS(CUBLAS_STATUS_LICENSE_ERROR, "the call needs a license");
#undef STATUS
    }
    return {"unrecognized status", "unrecognized status"};
}

}  // namespace cuBLAS

extern "C" {

cublasStatus_t cublasCreate_v2(cublasHandle_t *made) {
    return cuBLAS::create(cuBLAS::Call("cublasCreate"), made);
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
    cuBLAS::Call call("cublasDestroy", handle);
    if (call.failed()) return call.status;
    // This waits for the device. It fails only after a fault or a reset, which leave nothing to free.
    cudaFree(handle->scratch);
    pthread_mutex_destroy(&handle->scratch_lock);
    free(handle);
    return call.status;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
    return cuBLAS::set({"cublasSetStream", handle}, &cublasContext::stream, stream);
}

cublasStatus_t cublasGetStream_v2(cublasHandle_t handle, cudaStream_t *stream) {
    return cuBLAS::get({"cublasGetStream", handle}, &cublasContext::stream, stream);
}

cublasStatus_t cublasSetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t mode) {
    bool is_valid = (unsigned)mode <= CUBLAS_POINTER_MODE_DEVICE;
    return cuBLAS::set({"cublasSetPointerMode", handle}, &cublasContext::pointer_mode, mode, is_valid);
}

cublasStatus_t cublasGetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t *mode) {
    return cuBLAS::get({"cublasGetPointerMode", handle}, &cublasContext::pointer_mode, mode);
}

// The next two settings, and a workspace, allow what no kernel here would use.
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
    unsigned kind = mode & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
    bool is_valid = kind <= CUBLAS_TF32_TENSOR_OP_MATH;
    return cuBLAS::set({__func__, handle}, &cublasContext::math_mode, mode, is_valid);
}

cublasStatus_t cublasSetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t mode) {
    bool is_valid = (unsigned)mode <= CUBLAS_ATOMICS_ALLOWED;
    return cuBLAS::set({__func__, handle}, &cublasContext::atomics_mode, mode, is_valid);
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void *workspace, size_t) {
    cuBLAS::Call call("cublasSetWorkspace", handle);
    call.require((uintptr_t)workspace % 256 == 0, "the workspace is not aligned to 256 bytes");
    return call.status;
}

cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t *mode) {
    return cuBLAS::get({__func__, handle}, &cublasContext::math_mode, mode);
}

cublasStatus_t cublasGetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t *mode) {
    return cuBLAS::get({__func__, handle}, &cublasContext::atomics_mode, mode);
}

cublasStatus_t cublasGetVersion_v2(cublasHandle_t, int *version) {
    return cuBLAS::give(cuBLAS::Call("cublasGetVersion"), version, CUBLAS_VERSION);
}

cublasStatus_t cublasGetProperty(libraryPropertyType property, int *value) {
    const int parts[] = {CUBLAS_VER_MAJOR, CUBLAS_VER_MINOR, CUBLAS_VER_PATCH};
    cuBLAS::Call call(__func__);
    call.require((unsigned)property <= PATCH_LEVEL, "there is no such property");
    return call.failed() ? call.status : cuBLAS::give(call, value, parts[property]);
}

size_t cublasGetCudartVersion() {
    int version = 0;
    cudaRuntimeGetVersion(&version);
    return version;
}

const char *cublasGetStatusName(cublasStatus_t status) { return cuBLAS::text_of(status).name; }

const char *cublasGetStatusString(cublasStatus_t status) { return cuBLAS::text_of(status).meaning; }

}  // extern "C"
