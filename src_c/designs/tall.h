/* Products with a row-major matrix that is too large for the cache. Reading four distant quarters
 * of it at once keeps more of memory's channels busy than BLAS's single stream does. */
#include "vector.h"

/* out = A x, for 4 * quarter rows */
INLINE void tall_times_body(int64_t quarter, int64_t k, const double *restrict A,
                            const double *restrict x, double *restrict out) {
    for (int64_t i = 0; i < quarter; i++) {
        const double *a = A + i * k, *b = a + quarter * k;
        const double *c = b + quarter * k, *d = c + quarter * k;
        double sum_a = 0, sum_b = 0, sum_c = 0, sum_d = 0;
#pragma omp simd reduction(+ : sum_a, sum_b, sum_c, sum_d)
        for (int64_t j = 0; j < k; j++) {
            sum_a += a[j] * x[j];
            sum_b += b[j] * x[j];
            sum_c += c[j] * x[j];
            sum_d += d[j] * x[j];
        }
        out[i] = sum_a;
        out[i + quarter] = sum_b;
        out[i + 2 * quarter] = sum_c;
        out[i + 3 * quarter] = sum_d;
    }
}
KERNEL(tall_times, (int64_t quarter, int64_t k, const double *A, const double *x, double *out),
       (quarter, k, A, x, out))

/* out += A' x, for 4 * quarter rows */
INLINE void tall_add_rows_body(int64_t quarter, int64_t k, const double *restrict A,
                               const double *restrict x, double *restrict out) {
    for (int64_t i = 0; i < quarter; i++) {
        const double *a = A + i * k, *b = a + quarter * k;
        const double *c = b + quarter * k, *d = c + quarter * k;
        const double x_a = x[i], x_b = x[i + quarter];
        const double x_c = x[i + 2 * quarter], x_d = x[i + 3 * quarter];
#pragma omp simd
        for (int64_t j = 0; j < k; j++)
            out[j] += (x_a * a[j] + x_b * b[j]) + (x_c * c[j] + x_d * d[j]);
    }
}
KERNEL(tall_add_rows, (int64_t quarter, int64_t k, const double *A, const double *x, double *out),
       (quarter, k, A, x, out))
