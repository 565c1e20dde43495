# A standard normal variable that is known to lie above −z.

from libc.math cimport M_PI, M_SQRT1_2, erfc, exp, log, sqrt


cdef struct Truncated:
    double mass  # Φ(z), which underflows far out
    double mean
    double variance


cdef inline Truncated above(double z) noexcept nogil:
    cdef double mass = 0.5 * erfc(-z * M_SQRT1_2), mean, u
    if z > -25:
        mean = exp(-0.5 * z * z) / (sqrt(2 * M_PI) * mass)
        return Truncated(mass, mean, 1 - mean * (mean + z))
    u = 1 / (z * z)  # the asymptotic series of Mills's ratio
    return Truncated(mass, -z * (1 + u * (1 - u * (2 - 10 * u))), u * (1 - u * (6 - 50 * u)))


cdef inline double log_normal_cdf(double z) noexcept nogil:
    if z > -25:
        return log(0.5 * erfc(-z * M_SQRT1_2))
    return -0.5 * z * z - log(sqrt(2 * M_PI) * above(z).mean)
