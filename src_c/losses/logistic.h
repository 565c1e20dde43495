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

/* One division for two pairs. Each upper entry keeps prod(1 + r) - 1, which loses nothing when r is
 * tiny, and its logarithm is taken just often enough that it cannot overflow. */
INLINE double by_products(
    int64_t n, const double *restrict t, const int64_t *below, int64_t offset, const double *weight,
    double *restrict force, double *restrict curvature, const int with_curvature,
    double lowest, double range)
{
    double e[MAX_RUN], inverse[MAX_RUN], cost[MAX_RUN], first_below[MAX_RUN], product[MAX_RUN];
    double pulled[MAX_RUN], bent[MAX_RUN], value = 0;
    const int64_t padded = (n + 7) & ~7, steps_per_log = (int64_t)(350 / (range + 0.7));
    int64_t n_above = 0, steps = 0;
#pragma omp simd
    for (int64_t a = 0; a < padded; a++) {
        inverse[a] = cost[a] = first_below[a] = product[a] = pulled[a] = bent[a] = 0;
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
        double pulls_b = 0, pulls_c = 0, bends_b = 0, bends_c = 0;
#pragma omp simd reduction(+ : pulls_b, pulls_c, bends_b, bends_c)
        for (int64_t a = 0; a < width; a++) {
            const double r_b = inverse[a] * (first_below[a] <= place ? e_b : 0);
            const double r_c = inverse[a] * (first_below[a] <= place + 1 ? e_c : 0);
            const double both = r_b + r_c + r_b * r_c, shared = 1 / (1 + both);
            const double rest_b = (1 + r_c) * shared, rest_c = (1 + r_b) * shared;
            const double pull_b = cost[a] * (r_b * rest_b), pull_c = cost[a] * (r_c * rest_c);
            product[a] = product[a] * (1 + both) + both;
            pulled[a] += pull_b + pull_c;
            pulls_b += pull_b;
            pulls_c += pull_c;
            if (with_curvature) {
                bent[a] += pull_b * rest_b + pull_c * rest_c;
                bends_b += pull_b * rest_b;
                bends_c += pull_c * rest_c;
            }
        }
        force[b] += pulls_b;
        force[c] += pulls_c;
        if (with_curvature) { curvature[b] += bends_b; curvature[c] += bends_c; }
        if (++steps == steps_per_log || c == n - 1) {
#pragma omp simd reduction(+ : value)
            for (int64_t a = 0; a < width; a++) {
                value += cost[a] * vector_log1p(product[a]);
                product[a] = 0;
            }
            steps = 0;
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
    if (n > 3 && range < 300)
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
