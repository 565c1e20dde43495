/* The smoothed hinge over every pair within blocks of entries. hinge_sweep.pyx has the formulas. */
#include "vector.h"

typedef struct { double mass, excess, n_zone, zone_mass; } HingeSums;

#define FEW_PARTNERS 4 /* are not worth setting up vectors for */

#define HINGE_PAIR                                                                  \
    const double score = scores[b];                                                 \
    const double past_low = score > low ? 1 : 0, past_high = score > high ? 1 : 0;  \
    const double in_zone = past_low - past_high;                                    \
    const double share = past_high + in_zone * ((score - low) * ramp);              \
    gradient[b] += cost * share;                                                    \
    shares += share;                                                                \
    excess += past_high * (score - high);                                           \
    n_zone += in_zone;

INLINE void hinge_within_blocks_body(
    int64_t n_blocks, const int64_t *blocks, const int64_t *below, const double *weight,
    double scale, const double *restrict scores, double margin, double width,
    double *restrict gradient, double *restrict zone_size, HingeSums *sums)
{
    const double ramp = width > 0 ? 0.5 / width : 0;
    HingeSums total = {0, 0, 0, 0};
    for (int64_t block = 0; block < n_blocks; block++) {
        const int64_t stop = blocks[block + 1];
        for (int64_t a = blocks[block]; a < stop && below[a] < stop; a++) {
            const double low = scores[a] - (margin + width), high = scores[a] - (margin - width);
            const double cost = scale * weight[a];
            double shares = 0, excess = 0, n_zone = 0;
            if (stop - below[a] < FEW_PARTNERS) {
                for (int64_t b = below[a]; b < stop; b++) { HINGE_PAIR }
            } else {
#pragma omp simd reduction(+ : shares, excess, n_zone)
                for (int64_t b = below[a]; b < stop; b++) { HINGE_PAIR }
            }
            gradient[a] -= cost * shares;
            zone_size[a] = n_zone;
            total.mass += cost * shares;
            total.excess += cost * excess;
            total.n_zone += n_zone;
            total.zone_mass += cost * n_zone;
        }
    }
    *sums = total;
}

KERNEL(hinge_within_blocks,
       (int64_t n_blocks, const int64_t *blocks, const int64_t *below, const double *weight,
        double scale, const double *scores, double margin, double width, double *gradient,
        double *zone_size, HingeSums *sums),
       (n_blocks, blocks, below, weight, scale, scores, margin, width, gradient, zone_size, sums))
