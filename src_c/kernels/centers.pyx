"""Distances among rows, for placing Gaussians. No result depends on the order of the rows."""

import numpy as np

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t, int64_t

from rankqp._core.interrupt cimport check_interrupt

cdef double TIE = 1e-9  # squared distances this close, relatively, differ only by rounding
cdef double NEGLIGIBLE = 1e-20  # of the largest squared distance: a copy of a centre

cdef enum:
    BLOCK = 64  # rows that share one upper bound


def k_center(const double[:, ::1] Z, Py_ssize_t n_centers):
    """Gonzalez's greedy rule (1985): start nearest the mean, and keep adding the farthest row.

    Any prefix of the result is the answer for that many centres. It ends early if the distinct
    rows run out.
    """
    return FarthestFirst(Z, n_centers).run()


def nearest_distances(const double[:, ::1] Z):
    """From each row to the nearest one that differs from it, or infinity if none does."""
    result = np.empty(Z.shape[0])
    cdef double[::1] nearest = result
    cdef Py_ssize_t a, b
    cdef double squared, least, work = 0
    with nogil:
        for a in range(Z.shape[0]):
            least = INFINITY
            for b in range(Z.shape[0]):
                squared = squared_distance(&Z[a, 0], &Z[b, 0], Z.shape[1])
                least = min(least, squared) if squared > 0 else least
            nearest[a] = sqrt(least)
            check_interrupt(&work, <double>Z.shape[0] * Z.shape[1])
    return result


cdef class FarthestFirst:
    """A row's distance to the centres only falls, so an old one is an upper bound. A row meets the
    newer centres only while it could be the farthest, as in Minoux's lazy greedy method (1978)."""

    cdef const double[:, ::1] Z
    cdef double[:, ::1] centers
    cdef double[::1] bound, block_bound  # on the squared distance to the nearest centre
    cdef int32_t[::1] n_met  # per row: how many centres its bound accounts for
    cdef int64_t[::1] candidates  # the rows whose bound is exact, and may be the largest
    cdef Py_ssize_t n_chosen, n_candidates
    cdef double work

    def __init__(self, const double[:, ::1] Z, Py_ssize_t n_centers):
        if not (Z.shape[0] and Z.shape[1] and n_centers > 0):
            raise ValueError("k_center needs a row, a column and a centre")
        self.Z, self.centers = Z, np.zeros((n_centers, Z.shape[1]))
        self.bound, self.n_met = np.empty(Z.shape[0]), np.zeros(Z.shape[0], np.int32)
        self.block_bound = np.empty((Z.shape[0] + BLOCK - 1) // BLOCK)
        self.candidates = np.empty(Z.shape[0], np.int64)

    def run(self):
        cdef double farthest, negligible = 0
        with nogil:
            self.choose(self.find_nearest_the_mean() * (1 + TIE))
            self.bound[:] = INFINITY
            self.block_bound[:] = INFINITY
            while self.n_chosen < self.centers.shape[0]:
                farthest = self.find_farthest()
                if farthest <= negligible:
                    break
                negligible = max(negligible, NEGLIGIBLE * farthest)
                self.choose(farthest * (1 - TIE))
        return np.asarray(self.centers[:self.n_chosen])

    cdef double find_nearest_the_mean(self) noexcept nogil:
        """Its bounds are negated, so that here too the largest wins."""
        cdef Py_ssize_t row, j, n = self.Z.shape[0], d = self.Z.shape[1]
        cdef double* mean = &self.centers[0, 0]
        cdef double best = -INFINITY
        for row in range(n):
            for j in range(d):
                mean[j] += self.Z[row, j]
        for j in range(d):
            mean[j] /= n
        for row in range(n):
            self.bound[row] = -squared_distance(&self.Z[row, 0], mean, d)
            if self.bound[row] >= best * (1 + TIE):
                best = max(best, self.nominate(row))
        return best

    cdef double find_farthest(self) except -1 nogil:
        cdef Py_ssize_t block, row
        cdef double largest, best = 0
        for block in range(self.block_bound.shape[0]):
            if self.block_bound[block] < best * (1 - TIE):
                continue
            largest = 0
            for row in range(block * BLOCK, min((block + 1) * BLOCK, self.Z.shape[0])):
                if self.is_at_least(row, best * (1 - TIE)):
                    best = max(best, self.nominate(row))
                largest = max(largest, self.bound[row])
            self.block_bound[block] = largest
            check_interrupt(&self.work, 3 * BLOCK * self.Z.shape[1])
        return best

    cdef inline bint is_at_least(self, Py_ssize_t row, double threshold) noexcept nogil:
        cdef double bound = self.bound[row]
        if bound < threshold:
            return False
        cdef Py_ssize_t met = self.n_met[row]
        while met < self.n_chosen and bound >= threshold:
            bound = min(bound, squared_distance(&self.Z[row, 0], &self.centers[met, 0],
                                                self.Z.shape[1]))
            met += 1
        self.bound[row], self.n_met[row] = bound, met
        return bound >= threshold

    cdef inline double nominate(self, Py_ssize_t row) noexcept nogil:
        self.candidates[self.n_candidates] = row
        self.n_candidates += 1
        return self.bound[row]

    cdef void choose(self, double threshold) noexcept nogil:
        """Of the candidates that reach the threshold, the first in lexical order is a centre."""
        cdef Py_ssize_t i, j, row, first = -1, d = self.Z.shape[1]
        for i in range(self.n_candidates):
            row = self.candidates[i]
            if self.bound[row] >= threshold and (
                first < 0 or comes_before(&self.Z[row, 0], &self.Z[first, 0], d)
            ):
                first = row
        for j in range(d):
            self.centers[self.n_chosen, j] = self.Z[max(first, 0), j]
        self.n_chosen, self.n_candidates = self.n_chosen + 1, 0


cdef inline double squared_distance(const double* a, const double* b, Py_ssize_t d) noexcept nogil:
    cdef Py_ssize_t j
    cdef double even = 0, odd = (a[d - 1] - b[d - 1]) ** 2 if d & 1 else 0  # two chains of sums
    for j in range(0, d - 1, 2):
        even += (a[j] - b[j]) ** 2
        odd += (a[j + 1] - b[j + 1]) ** 2
    return even + odd


cdef inline bint comes_before(const double* a, const double* b, Py_ssize_t d) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(d):
        if a[j] != b[j]:
            return a[j] < b[j]
    return False
