/* One pass of exponentials.pyx, which has the method. */
#include "vector.h"

#define POWERS 18
#define SLOTS 20 /* the powers, then a plain weight and a weighted score */
#define EPOCH 16 /* margins; e^(POWERS * EPOCH) leaves room for any weight */
#define AGES 5   /* epochs that a sum can lag by; by the last, its powers are below e^-48 */

typedef struct { double sums[SLOTS]; int64_t clock; } Node;
typedef struct { double t, weight, gradient, curvature; int64_t block; } Item;
typedef struct { double loss[SLOTS], slope[SLOTS], curve[SLOTS], decay[AGES][SLOTS]; } Series;

INLINE const double *decay_of(const Series *series, const Node *node, int64_t clock) {
    const int64_t age = clock - node->clock, excess = age - (AGES - 1);
    return series->decay[age - (excess & -(int64_t)(excess > 0))]; /* a branch would be a guess */
}

/* Fenwick trees over the blocks, counted from 1. */
INLINE void sum_up_to(const Node *tree, int64_t position, const Series *series, int64_t clock,
                      const double *restrict scale, double *restrict total) {
    double sum[SLOTS];
#pragma GCC unroll 20
    for (int j = 0; j < SLOTS; j++) sum[j] = tree[0].sums[j]; /* always zero */
    for (; position > 0; position &= position - 1) {
        const double *decay = decay_of(series, tree + position, clock);
#pragma GCC unroll 20
        for (int j = 0; j < SLOTS; j++) sum[j] += decay[j] * tree[position].sums[j];
    }
    for (int j = 0; j < SLOTS; j++) total[j] = sum[j] * scale[j];
}

INLINE void add_at(Node *tree, int64_t size, int64_t position, const Series *series, int64_t clock,
                   double weight, const double *restrict term) {
    for (; position <= size; position += position & -position) {
        const double *restrict decay = decay_of(series, tree + position, clock);
        double *restrict sums = tree[position].sums;
#pragma omp simd
        for (int j = 0; j < SLOTS; j++) sums[j] = decay[j] * sums[j] + weight * term[j];
        tree[position].clock = clock;
    }
}

INLINE double sum_of(const double *restrict coefficients, const double *restrict total) {
    double lanes[4];
#pragma omp simd
    for (int j = 0; j < 4; j++)
        lanes[j] = coefficients[j] * total[j] + coefficients[j + 4] * total[j + 4]
                 + coefficients[j + 8] * total[j + 8] + coefficients[j + 12] * total[j + 12]
                 + coefficients[j + 16] * total[j + 16];
    return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
}

/* x, x^2, ..., x^POWERS, 1, last */
INLINE void powers_of(double x, double last, double *restrict out) {
    const double x2 = x * x, x4 = x2 * x2, x8 = x4 * x4;
    const double first[4] = {x, x2, x2 * x, x4}, strides[5] = {1, x4, x8, x8 * x4, x8 * x8};
    for (int i = 0; i < 5; i++) {
#pragma omp simd
        for (int j = 0; j < 4; j++) out[4 * i + j] = strides[i] * first[j];
    }
    out[POWERS] = 1;
    out[POWERS + 1] = last;
}

/* `items` ascend. Going up (sign 1) or down (-1), each meets the items already passed. */
INLINE void exponential_pass_body(int64_t n, Item *items, int sign, int64_t n_blocks, Node *uppers,
                                  Node *lowers, const Series *series, double *value) {
    double rising[SLOTS], falling[SLOTS], above[SLOTS], below[SLOTS], loss = 0;
    double last_epoch = -INFINITY;
    int64_t clock = 0; /* counts epochs, but for long jumps */
    for (int64_t position = 0; position <= n_blocks; position++) {
        for (int j = 0; j < SLOTS; j++) uppers[position].sums[j] = lowers[position].sums[j] = 0;
        uppers[position].clock = lowers[position].clock = 0;
    }
    for (int64_t i = 0; i < n; i++) {
        Item *item = items + (sign > 0 ? i : n - 1 - i);
        const double t = sign * item->t, epoch = floor(t / EPOCH);
        const double x = vector_exp(t - epoch * EPOCH), weight = item->weight;
        clock += epoch - last_epoch < AGES ? (int64_t)(epoch - last_epoch) : AGES;
        last_epoch = epoch;
        powers_of(x, t, rising);
        powers_of(1 / x, 1, falling);
        sum_up_to(uppers, item->block, series, clock, falling, above);
        sum_up_to(lowers, n_blocks - 1 - item->block, series, clock, falling, below);
        const double slope_above = sum_of(series->slope, above);
        const double slope_below = sum_of(series->slope, below);
        if (sign > 0) {
            item->gradient += (above[POWERS] - slope_above) - weight * slope_below;
            loss += (t * above[POWERS] - above[POWERS + 1]) + sum_of(series->loss, above)
                  + weight * sum_of(series->loss, below);
        } else {
            item->gradient += slope_above - weight * (below[POWERS] - slope_below);
        }
        item->curvature += sum_of(series->curve, above) + weight * sum_of(series->curve, below);
        add_at(uppers, n_blocks, item->block + 1, series, clock, weight, rising);
        add_at(lowers, n_blocks, n_blocks - item->block, series, clock, 1, rising);
    }
    *value += loss;
}
KERNEL(exponential_pass,
       (int64_t n, Item *items, int sign, int64_t n_blocks, Node *uppers, Node *lowers,
        const Series *series, double *value),
       (n, items, sign, n_blocks, uppers, lowers, series, value))
