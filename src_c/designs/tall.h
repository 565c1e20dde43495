/* Products with rows of a large matrix, of doubles or of floats, with sums in double precision.
 * Reading four distant quarters at once keeps more of memory's channels busy than BLAS's single
 * stream does. A has n rows of length k, which start `stride` apart. */
#include "vector.h"

#define TALL_KERNELS(Cell)                                                                       \
    /* out = A x */                                                                              \
    INLINE void times_##Cell##_body(int64_t n, int64_t k, int64_t stride, const Cell *restrict A, \
                                    const double *restrict x, double *restrict out) {            \
        const int64_t quarter = n / 4;                                                           \
        for (int64_t i = 0; i < quarter; i++) {                                                  \
            const Cell *a = A + i * stride, *b = a + quarter * stride;                           \
            const Cell *c = b + quarter * stride, *d = c + quarter * stride;                     \
            double sum_a = 0, sum_b = 0, sum_c = 0, sum_d = 0;                                   \
            _Pragma("omp simd reduction(+ : sum_a, sum_b, sum_c, sum_d)")                        \
            for (int64_t j = 0; j < k; j++) {                                                    \
                sum_a += a[j] * x[j];                                                            \
                sum_b += b[j] * x[j];                                                            \
                sum_c += c[j] * x[j];                                                            \
                sum_d += d[j] * x[j];                                                            \
            }                                                                                    \
            out[i] = sum_a;                                                                      \
            out[i + quarter] = sum_b;                                                            \
            out[i + 2 * quarter] = sum_c;                                                        \
            out[i + 3 * quarter] = sum_d;                                                        \
        }                                                                                        \
        for (int64_t i = 4 * quarter; i < n; i++) {                                              \
            double sum = 0;                                                                      \
            _Pragma("omp simd reduction(+ : sum)")                                               \
            for (int64_t j = 0; j < k; j++) sum += A[i * stride + j] * x[j];                     \
            out[i] = sum;                                                                        \
        }                                                                                        \
    }                                                                                            \
    KERNEL(times_##Cell,                                                                         \
           (int64_t n, int64_t k, int64_t stride, const Cell *A, const double *x, double *out),  \
           (n, k, stride, A, x, out))                                                            \
                                                                                                 \
    /* out += A' x */                                                                            \
    INLINE void add_rows_##Cell##_body(int64_t n, int64_t k, int64_t stride,                     \
                                       const Cell *restrict A, const double *restrict x,         \
                                       double *restrict out) {                                   \
        const int64_t quarter = n / 4;                                                           \
        for (int64_t i = 0; i < quarter; i++) {                                                  \
            const Cell *a = A + i * stride, *b = a + quarter * stride;                           \
            const Cell *c = b + quarter * stride, *d = c + quarter * stride;                     \
            const double x_a = x[i], x_b = x[i + quarter];                                       \
            const double x_c = x[i + 2 * quarter], x_d = x[i + 3 * quarter];                     \
            _Pragma("omp simd")                                                                  \
            for (int64_t j = 0; j < k; j++)                                                      \
                out[j] += (x_a * a[j] + x_b * b[j]) + (x_c * c[j] + x_d * d[j]);                 \
        }                                                                                        \
        for (int64_t i = 4 * quarter; i < n; i++) {                                              \
            _Pragma("omp simd")                                                                  \
            for (int64_t j = 0; j < k; j++) out[j] += x[i] * A[i * stride + j];                  \
        }                                                                                        \
    }                                                                                            \
    KERNEL(add_rows_##Cell,                                                                      \
           (int64_t n, int64_t k, int64_t stride, const Cell *A, const double *x, double *out),  \
           (n, k, stride, A, x, out))

TALL_KERNELS(double)
TALL_KERNELS(float)
