/* The logistic loss over every pair of a short run of entries. Scores t are in margins.
 * With r = exp(t_b - t_a), a pair has loss log(1 + r), slope r/(1 + r) and curvature slope/(1 + r).
 * Entry a is above the entries from below[a] - offset on. Results are added to the outputs. */
#include "vector.h"

#define MAX_RUN 256
#define FAR 600 /* margins; beyond it, e^-lead would soon be subnormal, and slow */

/* One exponential a pair: right for any scores. With s = exp(-|t_b - t_a|), each upper entry keeps
 * prod(1 + s) - 1, which is at most 2^MAX_RUN, and takes one logarithm. */
INLINE double pair_by_pair(
    int64_t n, const double *restrict t, const int64_t *below, int64_t offset, const double *weight,
    double *restrict gradient, double *restrict curvature, const int with_curvature)
{
    double upper[MAX_RUN], cost[MAX_RUN], first_below[MAX_RUN], product[MAX_RUN], lags[MAX_RUN];
    double upper_slope[MAX_RUN], upper_curve[MAX_RUN], value = 0;
    int64_t n_above = 0, width = 0;
    for (int64_t b = below[0] - offset; b < n; b++) {
        while (below[n_above] - offset <= b) n_above++;
        for (; width < ((n_above + 3) & ~3); width++) { /* padded, so that vectors run whole */
            const int64_t a = width < n ? width : n - 1;
            upper[width] = t[a];
            cost[width] = weight[a];
            first_below[width] = (double)(below[a] - offset);
            product[width] = lags[width] = upper_slope[width] = upper_curve[width] = 0;
        }
        const double lower = t[b], place = (double)b;
        double slopes = 0, curves = 0;
#pragma omp simd reduction(+ : slopes, curves)
        for (int64_t a = 0; a < width; a++) {
            const double lag = first_below[a] <= place ? lower - upper[a] : -1e3;
            const double near = vector_exp(fabs(lag) < FAR ? -fabs(lag) : -FAR);
            const double small = fabs(lag) < FAR ? near : 0, big = 1 / (1 + small);
            const double slope = cost[a] * big * (lag > 0 ? 1 : small);
            product[a] = product[a] * (1 + small) + small;
            lags[a] += lag > 0 ? lag : 0;
            upper_slope[a] += slope;
            slopes += slope;
            if (with_curvature) {
                upper_curve[a] += cost[a] * small * big * big;
                curves += cost[a] * small * big * big;
            }
        }
        gradient[b] += slopes;
        if (with_curvature) curvature[b] += curves;
    }
#pragma omp simd reduction(+ : value)
    for (int64_t a = 0; a < width; a++) value += cost[a] * (lags[a] + vector_log1p(product[a]));
    for (int64_t a = 0; a < n_above; a++) gradient[a] -= upper_slope[a];
    if (with_curvature) for (int64_t a = 0; a < n_above; a++) curvature[a] += upper_curve[a];
    return value;
}

/* One division for two pairs. Each upper entry keeps prod(1 + r) - 1, which loses nothing when r is
 * tiny, and its logarithm is taken just often enough that it cannot overflow. */
INLINE double by_products(
    int64_t n, const double *restrict t, const int64_t *below, int64_t offset, const double *weight,
    double *restrict gradient, double *restrict curvature, const int with_curvature,
    double lowest, double range)
{
    double e[MAX_RUN], inverse[MAX_RUN], cost[MAX_RUN], first_below[MAX_RUN], product[MAX_RUN];
    double upper_slope[MAX_RUN], upper_curve[MAX_RUN], value = 0;
    const int64_t padded = (n + 7) & ~7, steps_per_log = (int64_t)(350 / (range + 0.7));
    int64_t n_above = 0, steps = 0;
#pragma omp simd
    for (int64_t a = 0; a < padded; a++) {
        inverse[a] = cost[a] = first_below[a] = product[a] = upper_slope[a] = upper_curve[a] = 0;
    }
#pragma omp simd
    for (int64_t a = 0; a < n; a++) {
        e[a] = vector_exp(t[a] - lowest);
        inverse[a] = 1 / e[a];
        cost[a] = weight[a];
        first_below[a] = (double)(below[a] - offset);
    }

    /* Two lower entries at a time, b and c. The top entry is below none, so it may be left out. */
    for (int64_t b = n % 2, c = b + 1; c < n; b += 2, c += 2) {
        while (below[n_above] - offset <= c) n_above++;
        const int64_t width = (n_above + 7) & ~7; /* r = 0 for a non-pair, so vectors run whole */
        const double e_b = e[b], e_c = e[c], place = (double)b;
        double slopes_b = 0, slopes_c = 0, curves_b = 0, curves_c = 0;
#pragma omp simd reduction(+ : slopes_b, slopes_c, curves_b, curves_c)
        for (int64_t a = 0; a < width; a++) {
            const double r_b = inverse[a] * (first_below[a] <= place ? e_b : 0);
            const double r_c = inverse[a] * (first_below[a] <= place + 1 ? e_c : 0);
            const double both = r_b + r_c + r_b * r_c, shared = 1 / (1 + both);
            const double rest_b = (1 + r_c) * shared, rest_c = (1 + r_b) * shared;
            const double slope_b = cost[a] * (r_b * rest_b), slope_c = cost[a] * (r_c * rest_c);
            product[a] = product[a] * (1 + both) + both;
            upper_slope[a] += slope_b + slope_c;
            slopes_b += slope_b;
            slopes_c += slope_c;
            if (with_curvature) {
                upper_curve[a] += slope_b * rest_b + slope_c * rest_c;
                curves_b += slope_b * rest_b;
                curves_c += slope_c * rest_c;
            }
        }
        gradient[b] += slopes_b;
        gradient[c] += slopes_c;
        if (with_curvature) { curvature[b] += curves_b; curvature[c] += curves_c; }
        if (++steps == steps_per_log || c == n - 1) {
#pragma omp simd reduction(+ : value)
            for (int64_t a = 0; a < width; a++) {
                value += cost[a] * vector_log1p(product[a]);
                product[a] = 0;
            }
            steps = 0;
        }
    }
    for (int64_t a = 0; a < n; a++) gradient[a] -= upper_slope[a];
    if (with_curvature) for (int64_t a = 0; a < n; a++) curvature[a] += upper_curve[a];
    return value;
}

INLINE void logistic_all_pairs_body(
    int64_t n, const double *t, const int64_t *below, int64_t offset, const double *weight,
    double *gradient, double *curvature, double *value)
{
    double lowest = t[0], highest = t[0];
    for (int64_t a = 1; a < n; a++) {
        lowest = t[a] < lowest ? t[a] : lowest;
        highest = t[a] > highest ? t[a] : highest;
    }
    const double range = highest - lowest;
    if (n > 3 && range < 300)
        *value += curvature
            ? by_products(n, t, below, offset, weight, gradient, curvature, 1, lowest, range)
            : by_products(n, t, below, offset, weight, gradient, curvature, 0, lowest, range);
    else
        *value += curvature ? pair_by_pair(n, t, below, offset, weight, gradient, curvature, 1)
                            : pair_by_pair(n, t, below, offset, weight, gradient, curvature, 0);
}

KERNEL(logistic_all_pairs,
       (int64_t n, const double *t, const int64_t *below, int64_t offset, const double *weight,
        double *gradient, double *curvature, double *value),
       (n, t, below, offset, weight, gradient, curvature, value))
