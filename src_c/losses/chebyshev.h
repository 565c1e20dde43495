/* Chebyshev series of TERMS terms: the inner loops of panels.pyx. */
#include "vector.h"

#define TERMS 24

/* basis[i][m] = T_m(x[i]), four terms at a time: T_(m+4) = 2 T_4 T_m - T_|m-4| */
INLINE void chebyshev_basis_body(int64_t n, const double *restrict x, double *restrict basis) {
    for (int64_t i = 0; i < n; i++) {
        const double T1 = x[i], T2 = 2 * T1 * T1 - 1, T3 = 2 * T1 * T2 - T1, T4 = 2 * T2 * T2 - 1;
        const double first[4] = {1, T1, T2, T3}, mirrored[4] = {T4, T3, T2, T1};
#pragma omp simd
        for (int m = 0; m < 4; m++) {
            double earlier = mirrored[m], term = first[m];
#pragma GCC unroll 6
            for (int step = 0; step < TERMS; step += 4) {
                const double next = 2 * T4 * term - earlier;
                basis[i * TERMS + step + m] = earlier = term;
                term = next;
            }
        }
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
