/* The smoothed hinge over every pair of one short list. hinge.pyx has the formulas. */
#include "vector.h"

typedef struct { double mass, excess, n_band, band_mass; } HingeSums;

INLINE void hinge_all_pairs_body(
    int64_t start, int64_t stop, const int64_t *below, const double *weight, double scale,
    const double *restrict scores, double margin, double width,
    double *restrict force, double *restrict band_size, HingeSums *sums)
{
    const double ramp = width > 0 ? 0.5 / width : 0;
    HingeSums total = *sums;
    for (int64_t a = start; a < stop; a++) {
        const double low = scores[a] - (margin + width), high = scores[a] - (margin - width);
        const double cost = scale * weight[a];
        double pull = 0, excess = 0, n_band = 0;
#pragma omp simd reduction(+ : pull, excess, n_band)
        for (int64_t b = below[a]; b < stop; b++) {
            const double score = scores[b];
            const double past_low = score > low ? 1 : 0, past_high = score > high ? 1 : 0;
            const double in_band = past_low - past_high;
            const double share = past_high + in_band * ((score - low) * ramp);
            force[b] += cost * share;
            pull += share;
            excess += past_high * (score - high);
            n_band += in_band;
        }
        force[a] -= cost * pull;
        band_size[a] = n_band;
        total.mass += cost * pull;
        total.excess += cost * excess;
        total.n_band += n_band;
        total.band_mass += cost * n_band;
    }
    *sums = total;
}

KERNEL(hinge_all_pairs,
       (int64_t start, int64_t stop, const int64_t *below, const double *weight, double scale,
        const double *scores, double margin, double width, double *force, double *band_size,
        HingeSums *sums),
       (start, stop, below, weight, scale, scores, margin, width, force, band_size, sums))
