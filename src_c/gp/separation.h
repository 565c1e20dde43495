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
