/* The inner loop of active_set.pyx: how far each pair's slack pushes a way that it can still go. */
#include "vector.h"

INLINE void violations_body(int64_t n, const int64_t *upper, const int64_t *lower,
                            const double *scores, double margin, const double *theta,
                            const double *bound, double *restrict out) {
    for (int64_t pair = 0; pair < n; pair++)
        out[pair] = margin - (scores[upper[pair]] - scores[lower[pair]]);
#pragma omp simd
    for (int64_t pair = 0; pair < n; pair++) {
        const double slack = out[pair];
        const double up = theta[pair] < bound[pair] ? slack : 0;
        const double down = theta[pair] > 0 ? -slack : 0;
        out[pair] = up > down ? up : down;
    }
}
KERNEL(violations,
       (int64_t n, const int64_t *upper, const int64_t *lower, const double *scores, double margin,
        const double *theta, const double *bound, double *out),
       (n, upper, lower, scores, margin, theta, bound, out))
