"""The labels' term in whitened coordinates, from a columns × columns factor.

The QR factorisation of [SΦ Sy; √alpha·I 0] has the triangle [R q; 0 ρ]. With u = Rw − q,
E = ½‖u‖² + ½ρ². A Cholesky factor of ΦᵀΦ + alpha·I would square the condition number, and a gap
measured with it could be wrong by many orders of magnitude.
"""

from libc.math cimport fabs, isnan, sqrt
from libc.string cimport memcpy, memset
from scipy.linalg.cython_lapack cimport dtpqrt

from rankqp._core.dense cimport add_scaled, dot, solve_lower, solve_lower_rows, solve_transposed
from rankqp._core.design cimport Design
from rankqp._core.interrupt cimport check_interrupt
from rankqp._core.pool cimport Pool

cdef enum:
    PANEL = 8  # LAPACK's block size
    BLOCK = 128  # rows at a time, so that Ctrl-C is noticed however wide they are


cdef class FactoredRidge(Ridge):
    """`factor` is the triangle, transposed. `labelled` is [Φ y] by columns, kept for any alpha.

    Many labels are folded block by block into their own triangle, which stands for them exactly.
    """

    def __init__(self, Design design, const double[::1] y, const double[::1] root_weight=None):
        cdef Pool pool = Pool()
        cdef double root
        cdef Py_ssize_t row, j, n_labels = 0, filled = 0
        for row in range(y.shape[0]):
            n_labels += not isnan(y[row])
        self.k = self.n_residuals = design.k
        self.stride = self.k + 1
        self.n_rows = min(n_labels, max(self.stride, BLOCK))
        cdef Py_ssize_t size = <Py_ssize_t>self.n_rows * self.stride
        self.labelled, self.spare = pool.reals(size), pool.reals(size)
        self.factor = pool.reals(<Py_ssize_t>self.stride * self.stride)
        self.workspace = pool.reals(2 * PANEL * self.stride)

        with nogil:
            for row in range(y.shape[0]):
                if isnan(y[row]):
                    continue
                if filled == self.n_rows:
                    self.absorb(&self.labelled[0], self.n_rows)
                    memset(&self.labelled[0], 0, size * sizeof(double))
                    filled = 0
                root = 1 if root_weight is None else root_weight[row]
                design.copy_row(row, &self.workspace[0])
                for j in range(self.k):
                    self.labelled[j * self.n_rows + filled] = root * self.workspace[j]
                self.labelled[size - self.n_rows + filled] = root * y[row]
                self.largest_label = max(self.largest_label, fabs(root * y[row]))
                filled += 1
            if n_labels > self.n_rows:
                self.absorb(&self.labelled[0], self.n_rows)
                self.n_rows = self.stride
                memcpy(&self.labelled[0], &self.factor[0], self.factor.shape[0] * sizeof(double))

    cdef int absorb(self, double* columns, int n_rows) except -1 nogil:
        """Update the triangle with more rows, which are destroyed."""
        cdef int n, first = 0, none = 0, info, panel = min(PANEL, self.stride)
        while first < n_rows:
            n = min(BLOCK, n_rows - first)
            dtpqrt(&n, &self.stride, &none, &panel, &self.factor[0], &self.stride, columns + first,
                   &n_rows, &self.workspace[0], &panel, &self.workspace[PANEL * self.stride], &info)
            first += n
            check_interrupt(&self.work, <double>n * self.stride * self.stride)
        return 0

    cdef int set_alpha(self, double alpha) except -1 nogil:
        cdef Py_ssize_t j
        self.alpha = alpha
        memset(&self.factor[0], 0, self.factor.shape[0] * sizeof(double))
        for j in range(self.k):
            self.factor[j * self.stride + j] = sqrt(alpha)
        memcpy(&self.spare[0], &self.labelled[0], sizeof(double) * self.n_rows * self.stride)
        return self.absorb(&self.spare[0], self.n_rows)

    cdef int cold_start(self, double* coef) except -1 nogil:
        """w = R⁻¹ q, exactly."""
        memcpy(coef, &self.factor[<Py_ssize_t>self.k * self.stride], self.k * sizeof(double))
        return self.to_step(coef)

    cdef double value(self, const double* coef, const double* row_scores,
                      double* residuals) except? -1 nogil:
        """The residuals are u, which is also the gradient of E with respect to u."""
        cdef const double* q = &self.factor[<Py_ssize_t>self.k * self.stride]
        self.times_factor(coef, residuals)
        add_scaled(residuals, -1, q, self.k)
        return 0.5 * (dot(residuals, residuals, self.k) + q[self.k] * q[self.k])

    cdef int gradient(self, Design design, const double* coef, const double* residuals,
                      double* row_gradient, double* out) except -1 nogil:
        design.transposed_times(row_gradient, out)
        self.whiten(out)
        add_scaled(out, 1, residuals, self.k)
        return 0

    cdef double excess(self, const double* gradient) except? -1 nogil:
        return 0.5 * dot(gradient, gradient, self.k)

    cdef int to_step(self, double* direction) except -1 nogil:
        solve_transposed(&self.factor[0], self.stride, self.k, direction)
        return 0

    cdef int to_coef_gradient(self, const double* gradient, double* out) except -1 nogil:
        cdef Py_ssize_t j
        for j in range(self.k):
            out[j] = dot(&self.factor[j * self.stride], gradient, j + 1)
        return 0

    cdef void times_factor(self, const double* coef, double* out) noexcept nogil:
        """out = Rw."""
        cdef Py_ssize_t j
        for j in range(self.k):
            out[j] = 0
            add_scaled(out, coef[j], &self.factor[j * self.stride], j + 1)

    cdef void whiten(self, double* x) noexcept nogil:
        """x ← R⁻ᵀ x: a row of Φ, or a gradient, goes from the space of w to that of u."""
        solve_lower(&self.factor[0], self.stride, self.k, x)

    cdef int whiten_rows(self, double* rows, Py_ssize_t n_rows) except -1 nogil:
        cdef Py_ssize_t n, first = 0
        while first < n_rows:
            n = min(BLOCK, n_rows - first)
            solve_lower_rows(&self.factor[0], self.stride, self.k, rows + first * self.k, n)
            first += n
            check_interrupt(&self.work, <double>n * self.k * self.k)
        return 0
