"""What the solvers need of the design matrix Φ, which has k columns."""

import numpy as np

from libc.string cimport memset

from rankqp._core.dense cimport add_scaled
from rankqp._core.team cimport MOST_PARTS, add_up, count_parts, part_start


cdef struct NormalEquations:
    void* design
    WeightedPairs pairs
    Py_ssize_t n_parts, k
    double* vectors  # one for each part


cdef class Design:
    """Abstract. A subclass supplies every method that raises here."""

    cdef int times(self, const double* coef, double* per_row) except -1 nogil:
        """per_row = Φ coef."""
        raise NotImplementedError

    def scores(self, const double[::1] coef):
        result = np.empty(self.n_rows)
        cdef double[::1] per_row = result
        with nogil:
            self.times(&coef[0], &per_row[0])
        return result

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

    cdef double pair_time(self) noexcept nogil:
        """About the nanoseconds that `add_pairs` takes for one."""
        return 0

    cdef int add_pairs(self, WeightedPairs pairs, bint is_alone, double* matrix,
                       double* vector) except -1 nogil:
        """One part of `add_normal_equations`. Unless it `is_alone`, others may run beside it."""
        raise NotImplementedError

    cdef int add_normal_equations(self, WeightedPairs pairs, double* matrix,
                                  double* vector) except -1 nogil:
        """Add Σ weight · z zᵀ to a lower triangle, and Σ weight · target · z to a vector.

        z is a pair's upper row less its lower one.
        """
        cdef Py_ssize_t part, k = self.k
        cdef double work = pairs.size * self.pair_time()  # a part also costs a matrix of its own
        cdef Py_ssize_t n_parts = count_parts(work, min(MOST_PARTS, work / (20.0 * k * k)))
        cdef double[::1] vectors
        if n_parts == 1:
            return self.add_pairs(pairs, True, matrix, vector)
        with gil:
            vectors = np.zeros(n_parts * k)
        cdef NormalEquations job = NormalEquations(<void*>self, pairs, n_parts, k, &vectors[0])
        add_up(self.team, add_some_pairs, &job, n_parts, matrix, k * k)
        for part in range(n_parts):
            add_scaled(vector, 1, &vectors[part * k], k)
        return 0


cdef int add_some_pairs(void* context, Py_ssize_t part, double* matrix) except -1 nogil:
    cdef NormalEquations* job = <NormalEquations*>context
    cdef Py_ssize_t first = part_start(job.pairs.size, part, job.n_parts)
    cdef WeightedPairs some = WeightedPairs(
        part_start(job.pairs.size, part + 1, job.n_parts) - first, job.pairs.upper + first,
        job.pairs.lower + first, job.pairs.weight + first, job.pairs.target + first)
    return (<Design>job.design).add_pairs(some, False, matrix, job.vectors + part * job.k)
