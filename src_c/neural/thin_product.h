/* C += A B, where B and C have few columns. BLAS would spend much of such a product on packing. */
#include "vector.h"

#if defined(__GNUC__)
#define LANES(n) __attribute__((vector_size(8 * n), aligned(8), may_alias))
#else
#define LANES(n)
#endif
typedef double Eight LANES(8), Four LANES(4), Two LANES(2);

#define TILE_ROWS 6
#define EACH(i, n) _Pragma("GCC unroll 6") for (int i = 0; i < (n); i++)

/* From column j on, tiles of n_rows by n_vectors, whose sums stay in registers. */
#define ADD_TILES(Vector, n_vectors)                                              \
    for (; (h - j) * 8 >= (int64_t)sizeof(Vector) * n_vectors;                    \
         j += sizeof(Vector) / 8 * n_vectors) {                                   \
        Vector sums[TILE_ROWS][n_vectors];                                        \
        EACH(r, n_rows) EACH(v, n_vectors) sums[r][v] = ((Vector *)(C + r * h + j))[v]; \
        for (int64_t k = 0; k < depth; k++)                                       \
            EACH(r, n_rows) EACH(v, n_vectors)                                    \
                sums[r][v] += A[r * row_step + k * depth_step] * ((Vector *)(B + k * h + j))[v]; \
        EACH(r, n_rows) EACH(v, n_vectors) ((Vector *)(C + r * h + j))[v] = sums[r][v]; \
    }

INLINE void add_strip(const int n_rows, int level, int64_t depth, int64_t h, const double *A,
                      int64_t row_step, int64_t depth_step, const double *B, double *C) {
    int64_t j = 0;
    if (level == 2) ADD_TILES(Eight, 4)
    if (level >= 1) ADD_TILES(Four, 2)
    ADD_TILES(Two, 2)
    ADD_TILES(double, 1)
}

/* A is n by depth, with any strides. B and C have h columns. The tiles suit the vector level. */
INLINE void add_product_body(int tiles, int64_t n, int64_t depth, int64_t h, const double *A,
                             int64_t row_step, int64_t depth_step, const double *B, double *C) {
    int64_t r = 0;
    for (; r + TILE_ROWS <= n; r += TILE_ROWS)
        add_strip(TILE_ROWS, tiles, depth, h, A + r * row_step, row_step, depth_step, B, C + r * h);
    for (; r < n; r++)
        add_strip(1, tiles, depth, h, A + r * row_step, row_step, depth_step, B, C + r * h);
}
KERNEL(add_product,
       (int tiles, int64_t n, int64_t depth, int64_t h, const double *A, int64_t row_step,
        int64_t depth_step, const double *B, double *C),
       (tiles, n, depth, h, A, row_step, depth_step, B, C))
