"""What the solvers need of the design matrix Φ, which has k columns."""

from libc.string cimport memset


cdef class Design:
    """Abstract. A subclass supplies every method that raises here."""

    cdef int times(self, const double* coef, double* per_row) except -1 nogil:
        """per_row = Φ coef."""
        raise NotImplementedError

    cdef int transposed_times(self, const double* per_row, double* out) except -1 nogil:
        """out = Φᵀ per_row."""
        raise NotImplementedError

    cdef double row_dot(self, Py_ssize_t row, const double* coef) except? -1 nogil:
        """φ · coef, for one row φ."""
        raise NotImplementedError

    cdef double row_magnitude(self, Py_ssize_t row, const double* coef) except? -1 nogil:
        """|φ| · |coef|, which sets the rounding error of φ · coef."""
        raise NotImplementedError

    cdef int add_row(self, Py_ssize_t row, double scale, double* out) except -1 nogil:
        """out += scale · φ."""
        raise NotImplementedError

    cdef int copy_row(self, Py_ssize_t row, double* out) except -1 nogil:
        memset(out, 0, self.k * sizeof(double))
        return self.add_row(row, 1, out)

    cdef int add_moments(self, Py_ssize_t row, double weight, double* sums,
                         double* squares) except -1 nogil:
        """sums += weight · φ, and squares += weight · φ², column by column."""
        raise NotImplementedError

    cdef int add_normal_equations(self, WeightedPairs pairs, double* matrix,
                                  double* vector) except -1 nogil:
        """Add Σ weight · z zᵀ to a lower triangle, and Σ weight · target · z to a vector.

        z is a pair's upper row less its lower one.
        """
        raise NotImplementedError
