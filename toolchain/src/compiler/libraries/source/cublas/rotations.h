// Givens rotations: rotg makes one and rot applies it. rotmg and rotm are the forms without roots.
#pragma once
#include "elementwise.h"

namespace cuBLAS {

// The flag that leads the five parameters of rotm says which entries of the matrix are stored.
constexpr int IDENTITY = -2, ALL_STORED = -1, ONES_ON_DIAGONAL = 0, ONES_OFF_DIAGONAL = 1;

template <class Real> struct Rotation {
    Real h11, h21, h12, h22;

    __device__ void apply(int n, Vector<Real> x, Vector<Real> y) const {
        for_each_element(n, [&](int i) {
            Real old_x = x[i], old_y = y[i];
            x[i] = h11 * old_x + h12 * old_y;
            y[i] = h21 * old_x + h22 * old_y;
        });
    }
};

template <class Real> struct RotmParameters {
    Scalar<Real> flag, h11, h21, h12, h22;
};

template <class Real>
__global__ void rot(int n, Vector<Real> x, Vector<Real> y, Scalar<Real> cosine, Scalar<Real> sine) {
    Real c = cosine.get(), s = sine.get();
    Rotation<Real>{c, -s, s, c}.apply(n, x, y);
}

template <class Real>
__global__ void rotm(int n, Vector<Real> x, Vector<Real> y, RotmParameters<Real> given) {
    Real flag = given.flag.get();
    if (flag == IDENTITY) return;
    Rotation<Real> h = {1, -1, 1, 1};
    if (flag != ONES_ON_DIAGONAL) h.h11 = given.h11.get(), h.h22 = given.h22.get();
    if (flag <= ONES_ON_DIAGONAL) h.h21 = given.h21.get(), h.h12 = given.h12.get();
    h.apply(n, x, y);
}

// Leaves in `a` the length of (a, b), and in `b` one number from which `c` and `s` can be recovered.
template <class Real> __host__ __device__ void make_rotation(Real &a, Real &b, Real &c, Real &s) {
    bool a_is_larger = fabs(a) > fabs(b);
    Real larger = a_is_larger ? a : b, smaller = a_is_larger ? b : a;
    if (a == 0 && b == 0) {
        c = 1, s = 0;
        return;
    }
    Real ratio = smaller / larger, length = larger * sqrt(1 + ratio * ratio);
    c = a / length, s = b / length;
    a = length;
    b = a_is_larger ? s : c != 0 ? 1 / c : 1;
}

// The power of 4096 whose square, divided into `weight`, brings that within 2^-24 and 2^24.
template <class Real> __host__ __device__ Real rescale(Real &weight) {
    constexpr Real STEP = 4096, LIMIT = STEP * STEP;
    Real factor = 1;
    if (weight == 0 || !__builtin_isfinite(weight)) return factor;
    while (fabs(weight) <= 1 / LIMIT) weight *= LIMIT, factor /= STEP;
    while (fabs(weight) >= LIMIT) weight /= LIMIT, factor *= STEP;
    return factor;
}

// Finds the matrix that zeroes the second element of (sqrt(d1) x, sqrt(d2) y).
template <class Real>
__host__ __device__ void make_modified_rotation(Real &d1, Real &d2, Real &x, Real y, Real *stored) {
    Real weighted_x = d1 * x, weighted_y = d2 * y;
    if (d1 >= 0 && weighted_y == 0) {
        stored[0] = IDENTITY;
        return;
    }
    int flag = fabs(weighted_x * x) > fabs(weighted_y * y) ? ONES_ON_DIAGONAL : ONES_OFF_DIAGONAL;
    Rotation<Real> h = {1, -1, 1, 1};
    if (flag == ONES_ON_DIAGONAL) {
        h.h21 = -y / x, h.h12 = weighted_y / weighted_x;
    } else {
        h.h11 = weighted_x / weighted_y, h.h22 = x / y;
    }
    Real determinant = h.h11 * h.h22 - h.h12 * h.h21, old_d1 = d1;
    if (d1 < 0 || (flag == ONES_ON_DIAGONAL ? determinant <= 0 : d2 < 0)) {
        flag = ALL_STORED, h = {0, 0, 0, 0}, d1 = d2 = x = 0;
    } else if (flag == ONES_ON_DIAGONAL) {
        d1 /= determinant, d2 /= determinant, x *= determinant;
    } else {
        d1 = d2 / determinant, d2 = old_d1 / determinant, x = y * determinant;
    }
    Real upper = rescale(d1), lower = rescale(d2);
    if (upper != 1 || lower != 1) flag = ALL_STORED;
    x *= upper;
    stored[0] = flag;
    if (flag != ONES_ON_DIAGONAL) stored[1] = h.h11 * upper, stored[4] = h.h22 * lower;
    if (flag != ONES_OFF_DIAGONAL) stored[2] = h.h21 * lower, stored[3] = h.h12 * upper;
}

template <class Real> __global__ void rotg(Real *a, Real *b, Real *c, Real *s) {
    make_rotation(*a, *b, *c, *s);
}

template <class Real> __global__ void rotmg(Real *d1, Real *d2, Real *x, const Real *y, Real *stored) {
    make_modified_rotation(*d1, *d2, *x, *y, stored);
}

template <class Real>
cublasStatus_t run_rot(Call call, int n, Real *x, int incx, Real *y, int incy, const Real *c, const Real *s) {
    call.require_precision<Real>();
    if (n <= 0) return call.status;
    return run_elementwise(call, rot<Real>, n, incx == 0 || incy == 0, vector_at(x, n, incx),
                           vector_at(y, n, incy), call.scalar(c), call.scalar(s));
}

template <class Real>
cublasStatus_t run_rotm(Call call, int n, Real *x, int incx, Real *y, int incy, const Real *stored) {
    call.require_precision<Real>();
    call.require(stored || n <= 0, "`param` is null");
    if (call.failed() || n <= 0) return call.status;
    auto at = [&](int i) { return call.scalar(stored + i); };
    return run_elementwise(call, rotm<Real>, n, incx == 0 || incy == 0, vector_at(x, n, incx),
                           vector_at(y, n, incy), {at(0), at(1), at(2), at(3), at(4)});
}

template <class Real> cublasStatus_t run_rotg(Call call, Real *a, Real *b, Real *c, Real *s) {
    call.require(a && b && c && s, "a pointer is null");
    if (call.has_device_scalars()) {
        call.require_precision<Real>();
        return call.run(rotg<Real>, 1, 1, a, b, c, s);
    }
    if (!call.failed()) make_rotation(*a, *b, *c, *s);
    return call.status;
}

template <class Real>
cublasStatus_t run_rotmg(Call call, Real *d1, Real *d2, Real *x, const Real *y, Real *stored) {
    call.require(d1 && d2 && x && y && stored, "a pointer is null");
    if (call.has_device_scalars()) {
        call.require_precision<Real>();
        return call.run(rotmg<Real>, 1, 1, d1, d2, x, y, stored);
    }
    if (!call.failed()) make_modified_rotation(*d1, *d2, *x, *y, stored);
    return call.status;
}

}  // namespace cuBLAS
