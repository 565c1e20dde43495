/* Gaussians exp(-gamma_c |x - c|^2) of one row against GROUP centres at a time.
 * Distances come from differences: |x|^2 - 2 x.c + |c|^2 cancels when the data sit far from 0. */
#include "vector.h"

#define GROUP 16

/* `centres` is [group][feature][GROUP], and `out` has one value for each padded centre. */
INLINE void exponents(const double *restrict x, int64_t n_features, int64_t n_groups,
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

INLINE void gaussians_body(const double *x, int64_t n_features, int64_t n_groups,
                           const double *centres, const double *gamma, double *restrict out) {
    exponents(x, n_features, n_groups, centres, gamma, out);
#pragma omp simd
    for (int64_t i = 0; i < n_groups * GROUP; i++) out[i] = vector_exp(out[i]);
}
KERNEL(gaussians,
       (const double *x, int64_t n_features, int64_t n_groups, const double *centres,
        const double *gamma, double *out),
       (x, n_features, n_groups, centres, gamma, out))

/* The sum of weight times Gaussian. The weights are padded with zeros, like the centres. */
INLINE void gaussian_sum_body(const double *x, int64_t n_features, int64_t n_groups,
                              const double *centres, const double *gamma, const double *weight,
                              double *restrict scratch, double *total) {
    double sum = 0;
    exponents(x, n_features, n_groups, centres, gamma, scratch);
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < n_groups * GROUP; i++) sum += weight[i] * vector_exp(scratch[i]);
    *total = sum;
}
KERNEL(gaussian_sum,
       (const double *x, int64_t n_features, int64_t n_groups, const double *centres,
        const double *gamma, const double *weight, double *scratch, double *total),
       (x, n_features, n_groups, centres, gamma, weight, scratch, total))
