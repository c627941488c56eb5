// C = alpha A B + beta C, for one product or a batch.
//
// A block makes a square tile of C. It goes along k in steps of SIDE, with a panel of A and one of
// B in shared memory. Each thread keeps SHARE by SHARE sums in registers, so a value that it loads
// from a panel serves SHARE multiplications.
#pragma once
#include "matrices.h"

namespace cuBLAS {

// The matrices of a batch lie `stride` apart, unless a list on the device says where each is.
template <class Real> struct Batch {
    Real *first;
    int leading;
    long long stride = 0;
    Real *const *list = nullptr;
    cublasOperation_t operation = CUBLAS_OP_N;

    __device__ Matrix<Real> operator[](unsigned i) const {
        Real *start = first + i * stride;
        if (list) start = list[i];
        return matrix_at(start, leading, operation);
    }
};

// One thread's part in copying panels of A, or of the transpose of B, to shared memory.
template <class Real, int SHARE> struct PanelLoader {
    // The odd length spreads a column over all banks.
    using Panel = Real[SIDE][SIDE * SHARE + 1];
    const Real *next;
    int row_step, column_step, rows_left;
    Place own;

    __device__ PanelLoader(Matrix<const Real> matrix, int first_row, int rows)
        : row_step(matrix.row_step), column_step(matrix.column_step), own(place_in(matrix)) {
        next = &matrix(first_row + own.row, own.column);
        rows_left = rows - first_row - own.row;
    }

    // What lies outside the matrix counts as zero.
    __device__ void fetch(Real (&values)[SHARE], int columns_left) {
        int rows = own.column < columns_left ? rows_left : 0;
#pragma unroll
        for (int i = 0; i < SHARE; i++) {
            values[i] = 0;
            if (i * SIDE < rows) values[i] = next[(long long)row_step * (i * SIDE)];
        }
        next += (long long)column_step * SIDE;
    }

    __device__ void store(Panel &panel, const Real (&values)[SHARE]) const {
#pragma unroll
        for (int i = 0; i < SHARE; i++) panel[own.column][own.row + i * SIDE] = values[i];
    }
};

// A thread's rows and columns are SIDE apart, so that neighbours read and write adjacent words.
template <class Real, int SHARE, class Panel>
__device__ void add_product(Real (&sums)[SHARE][SHARE], const Panel &a, const Panel &b) {
#pragma unroll
    for (int step = 0; step < SIDE; step++) {
#pragma unroll
        for (int j = 0; j < SHARE; j++) {
#pragma unroll
            for (int i = 0; i < SHARE; i++) {
                sums[j][i] += a[step][threadIdx.x + i * SIDE] * b[step][threadIdx.y + j * SIDE];
            }
        }
    }
}

template <class Real, int SHARE>
__global__ void __launch_bounds__(THREADS)
    gemm(unsigned blocks, int m, int n, int k, Scalar<Real> alpha, Batch<const Real> a,
         Batch<const Real> b, Scalar<Real> beta, Batch<Real> c) {
    using Loader = PanelLoader<Real, SHARE>;
    constexpr int TILE = SIDE * SHARE;
    __shared__ typename Loader::Panel panel_a, panel_b;
    if (block_number() >= blocks) return;
    unsigned tiles = pieces(m, TILE) * pieces(n, TILE), product = block_number() / tiles;
    Place corner = corner_of(block_number() % tiles, m, TILE);

    Real sums[SHARE][SHARE] = {};
    if (k > 0 && alpha.get() != 0) {
        Loader of_a(a[product], corner.row, m), of_b(b[product].transposed(), corner.column, n);
        Real from_a[SHARE], from_b[SHARE];
        of_a.fetch(from_a, k), of_b.fetch(from_b, k);
        for (int left = k; left > 0; left -= SIDE) {
            __syncthreads();
            of_a.store(panel_a, from_a), of_b.store(panel_b, from_b);
            __syncthreads();
            // The next panels come from memory while these are multiplied.
            of_a.fetch(from_a, left - SIDE), of_b.fetch(from_b, left - SIDE);
            add_product(sums, panel_a, panel_b);
        }
    }

    Real factor = alpha.get(), kept = beta.get();
    int row = corner.row + threadIdx.x, column = corner.column + threadIdx.y;
    Real *out = &c[product](row, column);
#pragma unroll
    for (int j = 0; j < SHARE; j++, out += (long long)SIDE * c.leading) {
#pragma unroll
        for (int i = 0; i < SHARE; i++) {
            if (i * SIDE < m - row && j * SIDE < n - column) update(out[i * SIDE], factor * sums[j][i], kept);
        }
    }
}

template <class Real>
cublasStatus_t run_gemm(Call call, cublasOperation_t of_a, cublasOperation_t of_b, int m, int n, int k,
                        const Real *alpha, Batch<const Real> a, Batch<const Real> b,
                        const Real *beta, Batch<Real> c, int count = 1) {
    call.require_precision<Real>();
    call.require_operation(a.operation = of_a);
    call.require_operation(b.operation = of_b);
    call.require_at_least("m", m, 0);
    call.require_at_least("n", n, 0);
    call.require_at_least("k", k, 0);
    call.require_leading("lda", a.leading, m, k, of_a);
    call.require_leading("ldb", b.leading, k, n, of_b);
    call.require_leading("ldc", c.leading, m, n);
    call.require_at_least("batchCount", count, 0);
    if (call.failed()) return call.status;
    auto run = [&](auto kernel, int share) {
        return run_squares(call, kernel, {m, n}, SIDE * share, count, m, n, k, call.scalar(alpha), a,
                           b, call.scalar(beta), c);
    };
    // Large tiles would be mostly empty, or would leave most SMs idle.
    if (min(m, n) <= SIDE || double(m) * n * count <= 128 * 128) return run(gemm<Real, 1>, 1);
    // Doubles take two registers each, and chips that are too old for them have half as many.
    constexpr int WIDEST = sizeof(Real) == sizeof(float) ? 4 : 3;
    return call.handle->has_doubles ? run(gemm<Real, WIDEST>, WIDEST) : run(gemm<Real, 3>, 3);
}

}  // namespace cuBLAS
