/* The logistic loss over every pair of a short run of entries. Scores t are in margins.
 * With r = exp(t_b - t_a), a pair has loss log(1 + r), pull r/(1 + r) and curvature pull/(1 + r).
 * Entry a is above the entries from below[a] - offset on. Results are added to the outputs. */
#include "vector.h"

#define MAX_RUN 256

/* One exponential and one logarithm a pair: right for any scores. */
INLINE double pair_by_pair(
    int64_t n, const double *restrict t, const int64_t *below, int64_t offset, const double *weight,
    double *restrict force, double *restrict curvature, const int with_curvature)
{
    double value = 0;
    for (int64_t a = 0; a < n; a++) {
        const double cost = weight[a], upper = t[a];
        double loss = 0, pulls = 0, bends = 0;
#pragma omp simd reduction(+ : loss, pulls, bends)
        for (int64_t b = below[a] - offset; b < n; b++) {
            const double lag = t[b] - upper, small = vector_exp(-fabs(lag)), big = 1 / (1 + small);
            const double pull = cost * big * (lag > 0 ? 1 : small), bend = cost * small * big * big;
            loss += (lag > 0 ? lag : 0) + vector_log1p(small);
            force[b] += pull;
            pulls += pull;
            if (with_curvature) { curvature[b] += bend; bends += bend; }
        }
        value += cost * loss;
        force[a] -= pulls;
        if (with_curvature) curvature[a] += bends;
    }
    return value;
}

/* One division a pair. Each upper entry keeps prod(1 + r) - 1, which loses nothing when r is tiny,
 * and its logarithm is taken just often enough that it cannot overflow. */
INLINE double by_products(
    int64_t n, const double *restrict t, const int64_t *below, int64_t offset, const double *weight,
    double *restrict force, double *restrict curvature, const int with_curvature,
    double lowest, double range)
{
    double e[MAX_RUN], inverse[MAX_RUN], cost[MAX_RUN], product[MAX_RUN];
    double pulled[MAX_RUN], bent[MAX_RUN], value = 0;
    const int64_t padded = (n + 7) & ~7, factors_per_log = (int64_t)(700 / (range + 0.7));
    int64_t n_above = 0, factors = 0;
#pragma omp simd
    for (int64_t a = 0; a < n; a++) e[a] = vector_exp(t[a] - lowest);
#pragma omp simd
    for (int64_t a = 0; a < padded; a++) inverse[a] = cost[a] = product[a] = pulled[a] = bent[a] = 0;
    memcpy(cost, weight, n * sizeof(double));

    for (int64_t b = 0; b < n; b++) {
        /* Entries not yet above b have inverse = 0, so whole vectors can run past the end. */
        for (; below[n_above] - offset <= b; n_above++) inverse[n_above] = 1 / e[n_above];
        const int64_t width = (n_above + 7) & ~7;
        double pulls = 0, bends = 0;
#pragma omp simd reduction(+ : pulls, bends)
        for (int64_t a = 0; a < width; a++) {
            const double r = e[b] * inverse[a], rest = 1 / (1 + r), pull = cost[a] * (r * rest);
            product[a] = product[a] * (1 + r) + r;
            pulled[a] += pull;
            pulls += pull;
            if (with_curvature) { bent[a] += pull * rest; bends += pull * rest; }
        }
        force[b] += pulls;
        if (with_curvature) curvature[b] += bends;
        if (++factors == factors_per_log || b == n - 1) {
#pragma omp simd reduction(+ : value)
            for (int64_t a = 0; a < width; a++) {
                value += cost[a] * vector_log1p(product[a]);
                product[a] = 0;
            }
            factors = 0;
        }
    }
    for (int64_t a = 0; a < n; a++) force[a] -= pulled[a];
    if (with_curvature) for (int64_t a = 0; a < n; a++) curvature[a] += bent[a];
    return value;
}

INLINE void logistic_all_pairs_body(
    int64_t n, const double *t, const int64_t *below, int64_t offset, const double *weight,
    double *force, double *curvature, double *value)
{
    double lowest = t[0], highest = t[0];
    for (int64_t a = 1; a < n; a++) {
        lowest = t[a] < lowest ? t[a] : lowest;
        highest = t[a] > highest ? t[a] : highest;
    }
    const double range = highest - lowest;
    if (n > 3 && range < 600)
        *value += curvature
            ? by_products(n, t, below, offset, weight, force, curvature, 1, lowest, range)
            : by_products(n, t, below, offset, weight, force, curvature, 0, lowest, range);
    else
        *value += curvature ? pair_by_pair(n, t, below, offset, weight, force, curvature, 1)
                            : pair_by_pair(n, t, below, offset, weight, force, curvature, 0);
}

KERNEL(logistic_all_pairs,
       (int64_t n, const double *t, const int64_t *below, int64_t offset, const double *weight,
        double *force, double *curvature, double *value),
       (n, t, below, offset, weight, force, curvature, value))
