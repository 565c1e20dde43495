/* Chebyshev series of TERMS terms: the inner loops of panels.pyx. */
#include "vector.h"

#define TERMS 24

/* basis[i][m] = T_m(x[i]) */
INLINE void chebyshev_basis_body(int64_t n, const double *restrict x, double *restrict basis) {
    for (int64_t i = 0; i < n; i++) {
        double *T = basis + i * TERMS;
        const double twice_T2 = 4 * x[i] * x[i] - 2; /* even and odd terms recur side by side */
        T[0] = 1; T[1] = x[i]; T[2] = 0.5 * twice_T2; T[3] = (twice_T2 - 1) * x[i];
#pragma GCC unroll 24
        for (int m = 4; m < TERMS; m++) T[m] = twice_T2 * T[m - 2] - T[m - 4];
    }
}
KERNEL(chebyshev_basis, (int64_t n, const double *x, double *basis), (n, x, basis))

/* moments[panel[i]] += weight[i] * basis[i] */
INLINE void add_moments_body(int64_t n, const double *restrict basis, const int64_t *panel,
                             const double *weight, double *restrict moments) {
    for (int64_t i = 0; i < n; i++) {
        double *sum = moments + panel[i] * TERMS;
#pragma omp simd
        for (int m = 0; m < TERMS; m++) sum[m] += weight[i] * basis[i * TERMS + m];
    }
}
KERNEL(add_moments,
       (int64_t n, const double *basis, const int64_t *panel, const double *weight, double *moments),
       (n, basis, panel, weight, moments))

/* series += moments @ table */
INLINE void translate_body(const double *restrict table, const double *restrict moments,
                           double *restrict series) {
#pragma omp simd
    for (int m = 0; m < TERMS; m++) {
        double sum = 0;
#pragma GCC unroll 24
        for (int j = 0; j < TERMS; j++) sum += moments[j] * table[j * TERMS + m];
        series[m] += sum;
    }
}
KERNEL(translate, (const double *table, const double *moments, double *series),
       (table, moments, series))

/* out[i] = series[slot[i]] . basis[i] */
INLINE void sum_series_body(int64_t n, const double *restrict basis, const int64_t *slot,
                            const double *restrict series, double *restrict out) {
    for (int64_t i = 0; i < n; i++) {
        const double *c = series + slot[i] * TERMS, *T = basis + i * TERMS;
        double lanes[8];
#pragma omp simd
        for (int m = 0; m < 8; m++)
            lanes[m] = c[m] * T[m] + c[m + 8] * T[m + 8] + c[m + 16] * T[m + 16];
        out[i] = ((lanes[0] + lanes[4]) + (lanes[1] + lanes[5]))
               + ((lanes[2] + lanes[6]) + (lanes[3] + lanes[7]));
    }
}
KERNEL(sum_series,
       (int64_t n, const double *basis, const int64_t *slot, const double *series, double *out),
       (n, basis, slot, series, out))
