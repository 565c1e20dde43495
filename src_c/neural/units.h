/* Logistic units over a block of n rows: the inner loops of units.pyx. `hidden` is [row, unit]. */
#include "vector.h"

#define SATURATED 80 /* a unit is within 1e-35 of its limit here */

/* 1 / (1 + e^-x). With -x = n ln 2 + r, e^r is Pade's (even + odd) / (even - odd) to 1e-15, so one
 * division serves both fractions. */
INLINE double sigma(double x) {
    const double shifter = 0x1.8p52; /* as in vector_exp */
    const double below = x < SATURATED ? x : SATURATED, t = below > -SATURATED ? -below : SATURATED;
    const double shifted = t * 1.4426950408889634 + shifter, n = shifted - shifter;
    const double r = (t - n * LN2_HIGH) - n * LN2_LOW, r2 = r * r;
    const double even = 1 + r2 * (1 / 9. + r2 * (1 / 1008.));
    const double odd = r * (1 / 2. + r2 * (1 / 72. + r2 * (1 / 30240.)));
    return (even - odd) / (even - odd + (even + odd) * double_of((bits_of(shifted) + 1023) << 52));
}

/* hidden = sigma(hidden), and f = hidden . coef */
INLINE void activate_body(int64_t n, int64_t h, double *restrict hidden,
                          const double *restrict coef, double *restrict f) {
#pragma omp simd
    for (int64_t j = 0; j < n * h; j++) hidden[j] = sigma(hidden[j]);
    for (int64_t i = 0; i < n; i++, hidden += h) {
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int64_t j = 0; j < h; j++) sum += hidden[j] * coef[j];
        f[i] = sum;
    }
}
KERNEL(activate, (int64_t n, int64_t h, double *hidden, const double *coef, double *f),
       (n, h, hidden, coef, f))

/* Given the slopes of the loss in f, turn `hidden` into its slopes in the units' inputs. */
INLINE void propagate_body(int64_t n, int64_t h, const double *restrict slope,
                           double *restrict hidden, const double *restrict coef,
                           double *restrict bias_gradient, double *restrict coef_gradient) {
    for (int64_t i = 0; i < n; i++, hidden += h) {
#pragma omp simd
        for (int64_t j = 0; j < h; j++) {
            const double pull = slope[i] * hidden[j];
            coef_gradient[j] += pull;
            hidden[j] = coef[j] * pull * (1 - hidden[j]);
            bias_gradient[j] += hidden[j];
        }
    }
}
KERNEL(propagate,
       (int64_t n, int64_t h, const double *slope, double *hidden, const double *coef,
        double *bias_gradient, double *coef_gradient),
       (n, h, slope, hidden, coef, bias_gradient, coef_gradient))
