# The few dense operations that the solvers need, on row-major data, through SciPy's BLAS.
# BLAS is column-major, so it sees each matrix transposed.

from scipy.linalg.cython_blas cimport daxpy, ddot, dgemv, dtrsm, dtrsv

cdef enum:
    LONG_VECTOR = 48  # from here on, wider instructions repay the call to BLAS
    SMALL_MATRIX = 144  # cells, likewise


cdef inline double dot(const double* x, const double* y, Py_ssize_t n) noexcept nogil:
    cdef double even = 0, odd = 0  # two chains of additions run side by side
    cdef Py_ssize_t i
    cdef int length = <int>n, step = 1
    if LONG_VECTOR <= n == length:
        return ddot(&length, <double*>x, &step, <double*>y, &step)
    for i in range(n // 2):
        even += x[2 * i] * y[2 * i]
        odd += x[2 * i + 1] * y[2 * i + 1]
    return even + odd + (x[n - 1] * y[n - 1] if n % 2 else 0)


cdef inline void add_scaled(double* y, double scale, const double* x, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    cdef int length = <int>n, step = 1
    if LONG_VECTOR <= n == length:
        daxpy(&length, &scale, <double*>x, &step, y, &step)
        return
    for i in range(n):
        y[i] += scale * x[i]


cdef inline void times(const double* A, int n_rows, int n_columns, const double* x,
                       double* out) noexcept nogil:
    """out = A x."""
    cdef int step = 1
    cdef double one = 1, zero = 0
    cdef Py_ssize_t i
    if <Py_ssize_t>n_rows * n_columns < SMALL_MATRIX:
        for i in range(n_rows):
            out[i] = dot(A + i * n_columns, x, n_columns)
        return
    dgemv("T", &n_columns, &n_rows, &one, <double*>A, &n_columns, <double*>x, &step,
          &zero, out, &step)


cdef inline void add_rows(double* out, double scale, const double* x, const double* A,
                          int n_rows, int n_columns) noexcept nogil:
    """out += scale · Aᵀ x."""
    cdef int step = 1
    cdef double one = 1
    cdef Py_ssize_t i
    if <Py_ssize_t>n_rows * n_columns < SMALL_MATRIX:
        for i in range(n_rows):
            add_scaled(out, scale * x[i], A + i * n_columns, n_columns)
        return
    dgemv("N", &n_columns, &n_rows, &scale, <double*>A, &n_columns, <double*>x, &step,
          &one, out, &step)


cdef inline void solve_lower(const double* L, int stride, int n, double* x) noexcept nogil:
    """x ← L⁻¹ x, for the leading n × n block of a lower-triangular L."""
    cdef int step = 1
    dtrsv("U", "T", "N", &n, <double*>L, &stride, x, &step)


cdef inline void solve_transposed(const double* L, int stride, int n, double* x) noexcept nogil:
    """x ← L⁻ᵀ x."""
    cdef int step = 1
    cdef Py_ssize_t i
    if <Py_ssize_t>n * n < SMALL_MATRIX:
        for i in range(n - 1, -1, -1):
            x[i] /= L[i * stride + i]
            add_scaled(x, -x[i], L + i * stride, i)
        return
    dtrsv("U", "N", "N", &n, <double*>L, &stride, x, &step)


cdef inline void solve_lower_rows(const double* L, int stride, int n, double* rows,
                                  int n_rows) noexcept nogil:
    """x ← L⁻¹ x for each row x of a matrix."""
    cdef double one = 1
    dtrsm("L", "U", "T", "N", &n, &n_rows, &one, <double*>L, &stride, rows, &n)
