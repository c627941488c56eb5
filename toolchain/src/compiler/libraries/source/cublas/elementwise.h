// The routines of level 1 that treat each element by itself: axpy, copy, scal and swap.
#pragma once
#include "call.h"

namespace cuBLAS {

template <class Body> __device__ void for_each_element(int n, Body body) {
    unsigned first = blockIdx.x * blockDim.x + threadIdx.x;
    for (unsigned i = first; i < (unsigned)n; i += gridDim.x * blockDim.x) body(i);
}

// An increment of zero makes every step write one element. One thread then takes them in order.
template <class... Parameters>
cublasStatus_t run_elementwise(Call &call, void (*kernel)(int, Parameters...), int n, bool in_order,
                               typename Exactly<Parameters>::Type... arguments) {
    if (n <= 0) return call.status;
    if (in_order) return call.run(kernel, 1, 1, n, arguments...);
    return call.run(kernel, min(pieces(n, THREADS), MOST_BLOCKS), THREADS, n, arguments...);
}

template <class Real>
__global__ void axpy(int n, Scalar<Real> alpha, Vector<const Real> x, Vector<Real> y) {
    Real factor = alpha.get();
    if (factor != 0) for_each_element(n, [&](int i) { y[i] += factor * x[i]; });
}

template <class Real> __global__ void copy(int n, Vector<const Real> x, Vector<Real> y) {
    for_each_element(n, [&](int i) { y[i] = x[i]; });
}

template <class Real> __global__ void scal(int n, Scalar<Real> alpha, Vector<Real> x) {
    Real factor = alpha.get();
    for_each_element(n, [&](int i) { x[i] *= factor; });
}

template <class Real> __global__ void swap(int n, Vector<Real> x, Vector<Real> y) {
    for_each_element(n, [&](int i) {
        Real old_x = x[i];
        x[i] = y[i];
        y[i] = old_x;
    });
}

template <class Real>
cublasStatus_t run_axpy(Call call, int n, const Real *alpha, const Real *x, int incx, Real *y, int incy) {
    call.require_precision<Real>();
    if (n <= 0) return call.status;
    return run_elementwise(call, axpy<Real>, n, incy == 0, call.scalar(alpha),
                           vector_at(x, n, incx), vector_at(y, n, incy));
}

template <class Real>
cublasStatus_t run_copy(Call call, int n, const Real *x, int incx, Real *y, int incy) {
    call.require_precision<Real>();
    return run_elementwise(call, copy<Real>, n, incy == 0, vector_at(x, n, incx), vector_at(y, n, incy));
}

template <class Real> cublasStatus_t run_scal(Call call, int n, const Real *alpha, Real *x, int incx) {
    call.require_precision<Real>();
    if (n <= 0 || incx <= 0) return call.status;
    return run_elementwise(call, scal<Real>, n, false, call.scalar(alpha), vector_at(x, n, incx));
}

template <class Real> cublasStatus_t run_swap(Call call, int n, Real *x, int incx, Real *y, int incy) {
    call.require_precision<Real>();
    return run_elementwise(call, swap<Real>, n, incx == 0 || incy == 0, vector_at(x, n, incx),
                           vector_at(y, n, incy));
}

}  // namespace cuBLAS
