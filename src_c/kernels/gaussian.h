/* Gaussians exp(-gamma_c |x - c|^2) of one row against GROUP centres at a time.
 * Distances come from differences: |x|^2 - 2 x.c + |c|^2 cancels when the data sit far from 0. */
#include "vector.h"

#define GROUP 16
#define LANES 8 /* in the widest vector, and in a cache line */

/* `centres` is [group][feature][GROUP], and `out` has one value for each padded centre. */
INLINE void exponents_body(const double *restrict x, int64_t n_features, int64_t n_groups,
                      const double *restrict centres, const double *restrict gamma,
                      double *restrict out) {
    for (int64_t g = 0; g < n_groups; g++) {
        const double *c = centres + g * n_features * GROUP;
        double squared[GROUP]; /* not zeroed first: for AVX2, GCC does that with a slow rep stos */
#pragma omp simd
        for (int i = 0; i < GROUP; i++) squared[i] = (x[0] - c[i]) * (x[0] - c[i]);
        for (int64_t j = 1; j < n_features; j++) {
            c += GROUP;
#pragma omp simd
            for (int i = 0; i < GROUP; i++) squared[i] += (x[j] - c[i]) * (x[j] - c[i]);
        }
#pragma omp simd
        for (int i = 0; i < GROUP; i++) out[g * GROUP + i] = -gamma[g * GROUP + i] * squared[i];
    }
}
KERNEL(exponents,
       (const double *x, int64_t n_features, int64_t n_groups, const double *centres,
        const double *gamma, double *out),
       (x, n_features, n_groups, centres, gamma, out))

/* These take a multiple of LANES exponents, so that none is left to a scalar remainder. */
INLINE void exponentiate_body(double *values, int64_t n) {
#pragma omp simd
    for (int64_t i = 0; i < n; i++) values[i] = vector_exp(values[i]);
}
KERNEL(exponentiate, (double *values, int64_t n), (values, n))

INLINE void exponential_sum_body(const double *values, const double *weight, int64_t n,
                                 double *total) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < n; i++) sum += weight[i] * vector_exp(values[i]);
    *total = sum;
}
KERNEL(exponential_sum, (const double *values, const double *weight, int64_t n, double *total),
       (values, weight, n, total))
