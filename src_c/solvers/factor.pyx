"""An updated factorisation Z = LQ of the free pairs' rows: L lower-triangular, Q orthonormal."""

from libc.math cimport sqrt
from libc.string cimport memcpy

from rankqp._core.dense cimport add_rows, add_scaled, dot, times
from rankqp._core.pool cimport Pool


cdef class Factor:
    """Every operation costs O(k · size). Both matrices have rows of length k."""

    def __init__(self, int k, Pool pool):
        self.k = k
        self.Q, self.L = pool.reals(<Py_ssize_t>k * k), pool.reals(<Py_ssize_t>k * k)
        self.along, self.across, self.correction = pool.reals(k), pool.reals(k), pool.reals(k)

    cdef double split(self, const double* z) noexcept nogil:
        """Write z = Qᵀ·along + across, with `across` orthogonal to Q. Returns ‖across‖²."""
        cdef double* across = &self.across[0]
        cdef double whole = dot(z, z, self.k), rest
        memcpy(across, z, self.k * sizeof(double))
        if self.size == 0:
            return whole
        times(&self.Q[0], self.size, self.k, z, &self.along[0])
        add_rows(across, -1, &self.along[0], &self.Q[0], self.size, self.k)
        rest = dot(across, across, self.k)
        if rest < 0.25 * whole:  # Gram–Schmidt needs a second pass after cancellation
            times(&self.Q[0], self.size, self.k, across, &self.correction[0])
            add_rows(across, -1, &self.correction[0], &self.Q[0], self.size, self.k)
            add_scaled(&self.along[0], 1, &self.correction[0], self.size)
            rest = dot(across, across, self.k)
        return rest

    cdef void append(self, double length) noexcept nogil:
        """Add the row last given to `split`, whose `across` has this length."""
        cdef Py_ssize_t j, row = <Py_ssize_t>self.size * self.k
        for j in range(self.k):
            self.Q[row + j] = self.across[j] / length
        memcpy(&self.L[row], &self.along[0], self.size * sizeof(double))
        self.L[row + self.size] = length
        self.size += 1

    cdef void remove(self, Py_ssize_t index) noexcept nogil:
        """Drop a row. Each later row then has one element past the diagonal: rotate it away."""
        cdef Py_ssize_t i, j, k = self.k
        cdef double length, cosine, sine
        self.size -= 1
        for i in range(index, self.size):
            memcpy(&self.L[i * k], &self.L[(i + 1) * k], (i + 2) * sizeof(double))
        for i in range(index, self.size):
            length = sqrt(dot(&self.L[i * k + i], &self.L[i * k + i], 2))
            cosine, sine = self.L[i * k + i] / length, self.L[i * k + i + 1] / length
            for j in range(i, self.size):
                rotate(&self.L[j * k + i], &self.L[j * k + i + 1], cosine, sine)
            for j in range(k):
                rotate(&self.Q[i * k + j], &self.Q[(i + 1) * k + j], cosine, sine)


cdef inline void rotate(double* x, double* y, double cosine, double sine) noexcept nogil:
    x[0], y[0] = cosine * x[0] + sine * y[0], cosine * y[0] - sine * x[0]
