/* The inner loops of curvature.pyx. */
#include "vector.h"

/* curve[c] = cost * l''(t - centre[c]), and *degree = curve . count */
INLINE void curve_towards_body(int64_t n, double t, double cost, const double *restrict centre,
                              const double *restrict count, double *restrict curve, double *degree) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t c = 0; c < n; c++) {
        const double small = vector_exp(-fabs(t - centre[c]));
        curve[c] = count[c] > 0 ? cost * small / ((1 + small) * (1 + small)) : 0;
        sum += curve[c] * count[c];
    }
    *degree = sum;
}
KERNEL(curve_towards,
       (int64_t n, double t, double cost, const double *centre, const double *count, double *curve,
        double *degree),
       (n, t, cost, centre, count, curve, degree))

/* sums[c] += curve[c] * row, for rows of the given length */
INLINE void spread_row_body(int64_t n, const double *restrict curve, const double *restrict row,
                            int64_t length, double *restrict sums) {
    for (int64_t c = 0; c < n; c++) {
        if (curve[c] == 0) continue;
#pragma omp simd
        for (int64_t j = 0; j < length; j++) sums[c * length + j] += curve[c] * row[j];
    }
}
KERNEL(spread_row, (int64_t n, const double *curve, const double *row, int64_t length, double *sums),
       (n, curve, row, length, sums))
