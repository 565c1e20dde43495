/* One row's logistic units: the inner loops of units.pyx. */
#include "vector.h"

/* hidden = sigma(hidden + bias), and *out = hidden . coef */
INLINE void activate_body(int64_t n, double *restrict hidden, const double *restrict bias,
                          const double *restrict coef, double *out) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t j = 0; j < n; j++) {
        const double x = hidden[j] + bias[j], small = vector_exp(-fabs(x));
        hidden[j] = (x > 0 ? 1 : small) / (1 + small);
        sum += hidden[j] * coef[j];
    }
    *out = sum;
}
KERNEL(activate, (int64_t n, double *hidden, const double *bias, const double *coef, double *out),
       (n, hidden, bias, coef, out))

/* Given the slope of the loss in the output, turn `hidden` into its slopes in the units' inputs. */
INLINE void propagate_body(int64_t n, double slope, double *restrict hidden,
                           const double *restrict coef, double *restrict bias_gradient,
                           double *restrict coef_gradient) {
#pragma omp simd
    for (int64_t j = 0; j < n; j++) {
        coef_gradient[j] += slope * hidden[j];
        hidden[j] *= slope * coef[j] * (1 - hidden[j]);
        bias_gradient[j] += hidden[j];
    }
}
KERNEL(propagate,
       (int64_t n, double slope, double *hidden, const double *coef, double *bias_gradient,
        double *coef_gradient),
       (n, slope, hidden, coef, bias_gradient, coef_gradient))
