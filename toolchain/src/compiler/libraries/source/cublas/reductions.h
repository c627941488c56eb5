// The routines of level 1 that make one number of a vector: amax, amin, asum, dot and nrm2.
//
// Each says what one element contributes, as a *partial*: something with `none`, `add` and `result`.
// The order of the additions depends only on the sizes, so results repeat.
#pragma once
#include "elementwise.h"

namespace cuBLAS {

template <class Real> struct Sum {
    using Result = Real;
    Real total;

    static __device__ Sum none() { return {0}; }
    __device__ void add(Sum other) { total += other.total; }
    __device__ Real result() const { return total; }
};

// Elements beyond HUGE_SIZE, or below its inverse, are scaled before they are squared.
// With these bounds no square underflows, and no sum of 2^31 of them overflows.
template <class Real> struct Squares {
    using Result = Real;
    static constexpr bool IS_SINGLE = sizeof(Real) == sizeof(float);
    static constexpr Real HUGE_SIZE = IS_SINGLE ? 0x1p40 : 0x1p400, TINY_SIZE = 1 / HUGE_SIZE;
    static constexpr Real UP = IS_SINGLE ? 0x1p86 : 0x1p600, DOWN = 1 / UP;
    Real tiny, usual, huge;

    static __device__ Squares none() { return {0, 0, 0}; }

    static __device__ Squares of(Real x) {
        if (fabs(x) > HUGE_SIZE) return {0, 0, (x * DOWN) * (x * DOWN)};
        if (fabs(x) < TINY_SIZE) return {(x * UP) * (x * UP), 0, 0};
        return {0, x * x, 0};
    }

    __device__ void add(Squares other) { tiny += other.tiny, usual += other.usual, huge += other.huge; }

    __device__ Real result() const {
        if (huge != 0) return sqrt(huge + usual * DOWN * DOWN) * UP;
        if (usual != 0) return sqrt(usual + tiny * DOWN * DOWN);
        return sqrt(tiny) * DOWN;
    }
};

// The first of the elements with the greatest score. Positions count from 1, so 0 is none.
template <class Real> struct Best {
    using Result = int;
    Real score;
    int position;

    static __device__ Best none() { return {0, 0}; }

    __device__ void add(Best other) {
        bool is_better = other.score > score || (other.score == score && other.position < position);
        if (other.position != 0 && (position == 0 || is_better)) *this = other;
    }

    __device__ int result() const { return position; }
};

template <class Real> struct asum {
    using Partial = Sum<Real>;
    Vector<const Real> x;
    __device__ Partial operator[](int i) const { return {fabs(x[i])}; }
};

template <class Real> struct dot {
    using Partial = Sum<Real>;
    Vector<const Real> x, y;
    __device__ Partial operator[](int i) const { return {x[i] * y[i]}; }
};

template <class Real> struct nrm2 {
    using Partial = Squares<Real>;
    Vector<const Real> x;
    __device__ Partial operator[](int i) const { return Partial::of(x[i]); }
};

// amax with a `sign` of 1, and amin with -1. A NaN loses to every number.
template <class Real> struct extreme {
    using Partial = Best<Real>;
    Vector<const Real> x;
    Real sign;
    __device__ Partial operator[](int i) const { return {fmax(sign * fabs(x[i]), Real(-INFINITY)), i + 1}; }
};

// What the blocks of a first pass have left.
template <class Kind> struct partials {
    using Partial = Kind;
    const Partial *left;
    __device__ Partial operator[](int i) const { return left[i]; }
};

// A lone block writes the result. Several leave their partials for a second pass.
template <class Terms>
__global__ void reduce(int n, Terms terms, typename Terms::Partial *left,
                       typename Terms::Partial::Result *result) {
    using Partial = typename Terms::Partial;
    __shared__ Partial tree[THREADS];
    Partial own = Partial::none();
    for_each_element(n, [&](int i) { own.add(terms[i]); });
#pragma unroll 1
    for (unsigned half = THREADS / 2; half > 0; half /= 2) {
        if (threadIdx.x >= half && threadIdx.x < 2 * half) tree[threadIdx.x] = own;
        __syncthreads();
        if (threadIdx.x < half) own.add(tree[threadIdx.x + half]);
    }
    if (threadIdx.x != 0) return;
    if (gridDim.x == 1) {
        *result = own.result();
    } else {
        left[blockIdx.x] = own;
    }
}

// The scratch memory of the handle's stream, or null if there is none left. The first part is for
// calls that wait for their result, and so have finished with it when they return.
inline char *scratch_for(const Call &call) {
    cublasContext &handle = *call.handle;
    if (!call.has_device_scalars()) return handle.scratch;
    if (handle.stream == cudaStreamPerThread) return nullptr;
    int part = 0;
    while (part < handle.scratches_owned && handle.scratch_owners[part] != handle.stream) part++;
    if (part + 1 == handle.SCRATCHES) return nullptr;
    if (part == handle.scratches_owned) handle.scratch_owners[handle.scratches_owned++] = handle.stream;
    return handle.scratch + (part + 1) * handle.SCRATCH_BYTES;
}

template <class Real, class Terms, class Result>
cublasStatus_t run_reduction(Call &call, int n, Terms terms, Result *result) {
    using Partial = typename Terms::Partial;
    constexpr unsigned BLOCKS = 120, LEAST_PER_BLOCK = 8 * THREADS;
    static_assert((BLOCKS + 1) * sizeof(Partial) <= cublasContext::SCRATCH_BYTES, "");
    call.require_precision<Real>();
    call.require(result, "`result` is null");
    if (call.failed()) return call.status;
    bool is_for_host = !call.has_device_scalars();
    if (n <= 0 && is_for_host) {
        *result = 0;
        return call.status;
    }
    n = max(n, 0);
    pthread_mutex_lock(&call.handle->scratch_lock);
    Partial *left = (Partial *)scratch_for(call);
    Result *on_device = is_for_host ? (Result *)(left + BLOCKS) : result;
    unsigned blocks = left && n > 0 ? min(pieces(n, LEAST_PER_BLOCK), BLOCKS) : 1;
    call.run(reduce<Terms>, blocks, THREADS, n, terms, left, on_device);
    if (blocks > 1) call.run(reduce<partials<Partial>>, 1, THREADS, blocks, {left}, nullptr, on_device);
    if (is_for_host && !call.failed()) {
        cudaStream_t stream = call.handle->stream;
        call.check(cudaMemcpyAsync(result, on_device, sizeof(Result), cudaMemcpyDeviceToHost, stream));
        call.check(cudaStreamSynchronize(stream));
    }
    pthread_mutex_unlock(&call.handle->scratch_lock);
    return call.status;
}

// To the routines of one vector, an increment that is not positive means that it is empty.
inline int length(int n, int incx) { return incx > 0 ? n : 0; }

template <class Real> cublasStatus_t run_amax(Call call, int n, const Real *x, int incx, int *result) {
    return run_reduction<Real>(call, length(n, incx), extreme<Real>{{x, incx}, 1}, result);
}

template <class Real> cublasStatus_t run_amin(Call call, int n, const Real *x, int incx, int *result) {
    return run_reduction<Real>(call, length(n, incx), extreme<Real>{{x, incx}, -1}, result);
}

template <class Real> cublasStatus_t run_asum(Call call, int n, const Real *x, int incx, Real *result) {
    return run_reduction<Real>(call, length(n, incx), asum<Real>{{x, incx}}, result);
}

template <class Real> cublasStatus_t run_nrm2(Call call, int n, const Real *x, int incx, Real *result) {
    return run_reduction<Real>(call, length(n, incx), nrm2<Real>{{x, incx}}, result);
}

template <class Real>
cublasStatus_t run_dot(Call call, int n, const Real *x, int incx, const Real *y, int incy, Real *result) {
    return run_reduction<Real>(call, n, dot<Real>{vector_at(x, n, incx), vector_at(y, n, incy)}, result);
}

}  // namespace cuBLAS
