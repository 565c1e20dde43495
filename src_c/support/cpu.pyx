"""Which vector instructions the kernels use: 0 plain, 1 AVX2, 2 AVX-512."""

cdef extern from "vector.h":
    int best_vector_level()

cdef int level = best_vector_level()


cdef int vector_level() noexcept nogil:
    return level


def supported_levels():
    return list(range(best_vector_level() + 1))


def use_level(int wanted):
    """Force a level, so that tests can compare them."""
    global level
    if wanted not in supported_levels():
        raise ValueError(f"this processor has no vector level {wanted}")
    level = wanted
