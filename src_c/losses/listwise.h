/* The exponentials and logarithms of listwise.pyx, over whole arrays. */
#include "vector.h"

/* x <- exp(-|x|) */
INLINE void decays_body(int64_t n, double *restrict x) {
#pragma omp simd
    for (int64_t i = 0; i < n; i++) x[i] = vector_exp(-fabs(x[i]));
}
KERNEL(decays, (int64_t n, double *x), (n, x))

/* With odds = total * exp(lag) and total >= 1: *value = sum of weight * log(1 + odds), and
 * lag <- odds / (1 + odds), total <- 1 / (1 + odds). No exponent is positive. */
INLINE void choices_body(int64_t n, const double *restrict weight, double *restrict lag,
                         double *restrict total, double *value) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < n; i++) {
        const double behind = lag[i], small = vector_exp(-fabs(behind));
        const double own = behind > 0 ? small : 1, others = total[i] * (behind > 0 ? 1 : small);
        const double share = 1 / (own + others);
        const double log_argument = behind > 0 ? others - 1 + own : others;
        sum += weight[i] * ((behind > 0 ? behind : 0) + vector_log1p(log_argument));
        lag[i] = others * share;
        total[i] = own * share;
    }
    *value = sum;
}
KERNEL(choices, (int64_t n, const double *weight, double *lag, double *total, double *value),
       (n, weight, lag, total, value))
