/* One point against m others, column by column. `others` is [column][m].
 * A column's separation is delta = min(cap, difference^2): a finite cap makes codes categories. */
#include "vector.h"

/* delta itself, or the main effect's correlation 1 / (1 + delta). */
INLINE double column_term(double a, double b, double cap, int as_effect) {
    double delta = (a - b) * (a - b);
    delta = delta < cap ? delta : cap;
    return as_effect ? 1 / (1 + delta) : delta;
}

INLINE void add_column(double x, const double *restrict other, int64_t m, double cap,
                       double weight, int as_effect, double *restrict out) {
#pragma omp simd
    for (int64_t i = 0; i < m; i++) out[i] += weight * column_term(x, other[i], cap, as_effect);
}

INLINE double dot_column(double x, const double *restrict other, int64_t m, double cap,
                         int as_effect, const double *restrict factor) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < m; i++) sum += factor[i] * column_term(x, other[i], cap, as_effect);
    return sum;
}

/* out_i += sum_j weight_j term_ij. */
INLINE void over_columns_body(const double *x, const double *others, int64_t d, int64_t m,
                              const double *cap, const double *weight, int as_effect, double *out) {
    for (int64_t j = 0; j < d; j++) {
        if (as_effect) add_column(x[j], others + j * m, m, cap[j], weight[j], 1, out);
        else add_column(x[j], others + j * m, m, cap[j], weight[j], 0, out);
    }
}
KERNEL(over_columns,
       (const double *x, const double *others, int64_t d, int64_t m, const double *cap,
        const double *weight, int as_effect, double *out),
       (x, others, d, m, cap, weight, as_effect, out))

/* out_j += sum_i factor_i term_ij, over the first `count` of the others. */
INLINE void over_others_body(const double *x, const double *others, int64_t d, int64_t m,
                             int64_t count, const double *cap, const double *factor, int as_effect,
                             double *out) {
    for (int64_t j = 0; j < d; j++)
        out[j] += as_effect ? dot_column(x[j], others + j * m, count, cap[j], 1, factor)
                            : dot_column(x[j], others + j * m, count, cap[j], 0, factor);
}
KERNEL(over_others,
       (const double *x, const double *others, int64_t d, int64_t m, int64_t count,
        const double *cap, const double *factor, int as_effect, double *out),
       (x, others, d, m, count, cap, factor, as_effect, out))
