/* The kernel's passes over one row of its matrix. */
#include "vector.h"

/* |a - b|^2 = |a|^2 + |b|^2 - 2 a.b, which rounding can make negative. */
INLINE void block_row_body(double *restrict line, double *restrict distance,
                           const double *restrict product, double own,
                           const double *restrict others, double ratio, int64_t m) {
#pragma omp simd
    for (int64_t i = 0; i < m; i++) {
        double squared = own + others[i] - 2 * product[i];
        distance[i] += squared > 0 ? squared : 0;
        line[i] += ratio * product[i];
    }
}
KERNEL(block_row,
       (double *line, double *distance, const double *product, double own, const double *others,
        double ratio, int64_t m),
       (line, distance, product, own, others, ratio, m))

INLINE void cauchy_row_body(double *restrict total, double *restrict distance, double variance,
                            int64_t m) {
#pragma omp simd
    for (int64_t i = 0; i < m; i++) {
        distance[i] = 1 / (1 + distance[i]);
        total[i] += variance * distance[i];
    }
}
KERNEL(cauchy_row, (double *total, double *distance, double variance, int64_t m),
       (total, distance, variance, m))

/* `sum` receives the total of the terms that come from the distances. */
INLINE void slope_row_body(const double *restrict slope, const double *restrict cauchy,
                           double variance, double ratio, int64_t m, double *restrict out,
                           double *sum) {
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (int64_t i = 0; i < m; i++) {
        double term = 2 * variance * slope[i] * cauchy[i] * cauchy[i];
        out[i] = ratio * slope[i] + term;
        total += term;
    }
    *sum = total;
}
KERNEL(slope_row,
       (const double *slope, const double *cauchy, double variance, double ratio, int64_t m,
        double *out, double *sum),
       (slope, cauchy, variance, ratio, m, out, sum))
