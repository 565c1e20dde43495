/* Gaussians exp(-gamma_c |x - c|^2) of one row against GROUP centres at a time.
 * Distances come from differences: |x|^2 - 2 x.c + |c|^2 cancels when the data sit far from 0. */
#include "vector.h"

#define GROUP 16

/* `centres` is [group][feature][GROUP], and `out` has one value for each padded centre. */
INLINE void gaussians_body(const double *restrict x, int64_t n_features, int64_t n_groups,
                           const double *restrict centres, const double *restrict gamma,
                           double *restrict out) {
    for (int64_t g = 0; g < n_groups; g++) {
        double squared[GROUP] = {0};
        for (int64_t j = 0; j < n_features; j++) {
            const double *c = centres + (g * n_features + j) * GROUP;
#pragma omp simd
            for (int i = 0; i < GROUP; i++) squared[i] += (x[j] - c[i]) * (x[j] - c[i]);
        }
#pragma omp simd
        for (int i = 0; i < GROUP; i++) out[g * GROUP + i] = squared[i];
    }
#pragma omp simd
    for (int64_t i = 0; i < n_groups * GROUP; i++) out[i] = vector_exp(-gamma[i] * out[i]);
}
KERNEL(gaussians,
       (const double *x, int64_t n_features, int64_t n_groups, const double *centres,
        const double *gamma, double *out),
       (x, n_features, n_groups, centres, gamma, out))

INLINE void weighted_sum_body(int64_t n, const double *restrict x, const double *restrict weight,
                              double *total) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < n; i++) sum += x[i] * weight[i];
    *total = sum;
}
KERNEL(weighted_sum, (int64_t n, const double *x, const double *weight, double *total),
       (n, x, weight, total))
