# Apart from dense.pxd, since Cython takes seconds over LAPACK's declarations in every module that
# reaches them.

from libc.string cimport memcpy
from scipy.linalg.cython_lapack cimport dpotrf


cdef inline void cholesky_with_shift(const double* A, int n, double* L) noexcept nogil:
    """L Lᵀ = I + A, from A's lower triangle. If rounding has left that indefinite, a larger
    multiple of I is used, so L may guide a step but proves nothing."""
    cdef Py_ssize_t j
    cdef int info
    cdef double shift = 1
    for _ in range(64):
        memcpy(L, A, <size_t>n * n * sizeof(double))
        for j in range(n):
            L[j * n + j] += shift
        dpotrf("U", &n, L, &n, &info)
        if info == 0:
            return
        shift *= 16
