/* The quick test that lets scan.pyx skip a stretch of good values. */
#include "vector.h"

/* NaN if any value is NaN, and never less than the largest magnitude. */
INLINE void sum_of_magnitudes_body(const double *values, int64_t n, double *total) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < n; i++) sum += fabs(values[i]);
    *total = sum;
}
KERNEL(sum_of_magnitudes, (const double *values, int64_t n, double *total), (values, n, total))
