/* The steps of prefix_tree.pxd that need the compiler's help. */
#ifndef RANKQP_PREFIX_TREE_H
#define RANKQP_PREFIX_TREE_H

#include "vector.h"

typedef struct { double weight, moment; } Sum;

/* The earlier slots have zero added, so that the loop has a fixed length. */
INLINE void add_to_later_siblings(Sum *node, int64_t child, double weight, double moment) {
    static const double later[30] = {[16] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    const double *mask = later + 2 * (7 - child), term[2] = {weight, moment};
    double *sums = (double *)node;
    for (int64_t slot = 1; slot < 8; slot++, sums += 2, mask += 2) {
#pragma omp simd
        for (int64_t part = 0; part < 2; part++) sums[2 + part] += mask[2 + part] * term[part];
    }
}

/* The same on every level, as whole vectors. */
INLINE void insert_at_level_body(Sum *tree, int64_t n, int64_t position, double weight,
                                 double score) {
    static const double later[30] = {[16] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    const double moment = weight * score;
    const double term[8] = {weight, moment, weight, moment, weight, moment, weight, moment};
    for (; n; tree += (n | 7) + 1, n >>= 3, position >>= 3) {
        double *restrict sums = (double *)(tree + (position & ~7));
        const double *mask = later + 2 * (7 - (position & 7));
#pragma omp simd
        for (int part = 0; part < 8; part++) {
            sums[part] += mask[part] * term[part];
            sums[8 + part] += mask[8 + part] * term[part];
        }
    }
}
KERNEL(insert_at_level, (Sum *tree, int64_t n, int64_t position, double weight, double score),
       (tree, n, position, weight, score))

/* The first cache line that starts in some memory: at most 7 doubles are skipped. */
INLINE Sum *aligned(double *memory) { return (Sum *)(memory + (-(uintptr_t)memory & 63) / 8); }

#if defined(__GNUC__)
#define prefetch(address) __builtin_prefetch(address)
#else
#define prefetch(address) ((void)0)
#endif

/* These fetch from the two lowest levels, which are the ones that outgrow the cache. They must be
 * inlined by force: gcc drops calls to a function that only prefetches. */
INLINE void expect_query(const Sum *tree, int64_t n, int64_t stop) {
    prefetch(tree + stop);
    if (n > 7) prefetch(tree + (n | 7) + 1 + (stop >> 3));
}

INLINE void expect_insert(const Sum *tree, int64_t n, int64_t position) {
    for (int64_t slot = 1; slot < 8; slot += 3) {
        prefetch(tree + (position & ~7) + slot);
        if (n > 7) prefetch(tree + (n | 7) + 1 + (position >> 3 & ~7) + slot);
    }
}

#endif
