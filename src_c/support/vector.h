/* Run-time choice of vector instructions, and elementary functions that vectorise. */
#ifndef RANKQP_VECTOR_H
#define RANKQP_VECTOR_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#if defined(__GNUC__)
#define INLINE static inline __attribute__((always_inline))
#else
#define INLINE static __forceinline
#endif

#define UNPACK(...) __VA_ARGS__

/* KERNEL(name, (parameters), (arguments)) compiles the inline function name##_body once for each
 * instruction set, and defines name(level, parameters), which calls one of them. */
#if defined(__GNUC__) && defined(__x86_64__)
#if defined(__clang__)
#define AVX512 __attribute__((target("avx512f,avx512dq,avx512vl,fma"), min_vector_width(512)))
#else
#define AVX512 __attribute__((target("avx512f,avx512dq,avx512vl,fma,prefer-vector-width=512")))
#endif
#define AVX2 __attribute__((target("avx2,fma")))
#define KERNEL(name, parameters, arguments)                                \
    AVX512 static inline void name##_avx512 parameters { name##_body arguments; } \
    AVX2 static inline void name##_avx2 parameters { name##_body arguments; }     \
    static inline void name(int level, UNPACK parameters) {                \
        if (level == 2) name##_avx512 arguments;                           \
        else if (level == 1) name##_avx2 arguments;                        \
        else name##_body arguments;                                        \
    }

static inline int best_vector_level(void) {
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 0;
    return __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") ? 2 : 1;
}
#else
#define KERNEL(name, parameters, arguments) \
    static inline void name(int level, UNPACK parameters) { (void)level; name##_body arguments; }

static inline int best_vector_level(void) { return 0; }
#endif

INLINE uint64_t bits_of(double x) { uint64_t bits; memcpy(&bits, &x, 8); return bits; }
INLINE double double_of(uint64_t bits) { double x; memcpy(&x, &bits, 8); return x; }

#define LN2_HIGH 0x1.62e42fee00000p-1 /* ends in zeros, so that n * LN2_HIGH is exact */
#define LN2_LOW 0x1.a39ef35793c76p-33

/* e^x for x < 709, to a few ulp, and 0 below -708. With x = n ln 2 + r it is 2^n e^r. */
INLINE double vector_exp(double x) {
    const double shifter = 0x1.8p52; /* adding it rounds to an integer, left in the low bits */
    double clamped = x < -708 ? -708 : x;
    double shifted = clamped * 1.4426950408889634 + shifter, n = shifted - shifter;
    double r = (clamped - n * LN2_HIGH) - n * LN2_LOW, r2 = r * r;
    /* Taylor's series to r^13, with even and odd terms apart to halve the dependency chain. */
    double even = 1 / 2. + r2 * (1 / 24. + r2 * (1 / 720. + r2 * (1 / 40320.
                  + r2 * (1 / 3628800. + r2 * (1 / 479001600.)))));
    double odd = 1 / 6. + r2 * (1 / 120. + r2 * (1 / 5040. + r2 * (1 / 362880.
                 + r2 * (1 / 39916800. + r2 * (1 / 6227020800.)))));
    double value = (1 + (r + r2 * (even + r * odd))) * double_of((bits_of(shifted) + 1023) << 52);
    return x < -708 ? 0 : value;
}

/* log(1 + x) for finite x >= 0. With 1 + x = 2^n m and m near 1, log m = 2 atanh((m-1)/(m+1)). */
INLINE double vector_log1p(double x) {
    uint64_t bits = bits_of(1 + x);
    uint64_t biased = (bits + (bits_of(1.0) - bits_of(0.7071067811865476))) >> 52;
    double n = double_of(bits_of(0x1p52) | biased) - (0x1p52 + 1023);
    double m = double_of(bits - ((biased - 1023) << 52));
    double s = (n == 0 ? x : m - 1) / (m + 1), q = s * s;
    double series = 1 + q * (1 / 3. + q * (1 / 5. + q * (1 / 7. + q * (1 / 9. + q * (1 / 11.
                    + q * (1 / 13. + q * (1 / 15. + q * (1 / 17. + q * (1 / 19.)))))))));
    return n * LN2_HIGH + (n * LN2_LOW + 2 * s * series);
}

#endif
