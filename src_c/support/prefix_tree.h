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
