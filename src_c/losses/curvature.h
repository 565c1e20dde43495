/* The inner loops of curvature.pyx. */
#include "vector.h"

/* bend[c] = cost * l''(t - centre[c]), and *degree = bend . count */
INLINE void bend_towards_body(int64_t n, double t, double cost, const double *restrict centre,
                              const double *restrict count, double *restrict bend, double *degree) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t c = 0; c < n; c++) {
        const double small = vector_exp(-fabs(t - centre[c]));
        bend[c] = count[c] > 0 ? cost * small / ((1 + small) * (1 + small)) : 0;
        sum += bend[c] * count[c];
    }
    *degree = sum;
}
KERNEL(bend_towards,
       (int64_t n, double t, double cost, const double *centre, const double *count, double *bend,
        double *degree),
       (n, t, cost, centre, count, bend, degree))

/* sums[c] += bend[c] * row, for rows of the given length */
INLINE void spread_row_body(int64_t n, const double *restrict bend, const double *restrict row,
                            int64_t length, double *restrict sums) {
    for (int64_t c = 0; c < n; c++) {
        if (bend[c] == 0) continue;
#pragma omp simd
        for (int64_t j = 0; j < length; j++) sums[c * length + j] += bend[c] * row[j];
    }
}
KERNEL(spread_row, (int64_t n, const double *bend, const double *row, int64_t length, double *sums),
       (n, bend, row, length, sums))
