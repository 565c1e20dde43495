from libc.stdint cimport int64_t

from rankqp._core.lists cimport Lists
from rankqp._core.sorting cimport Sorter


cdef extern from "hinge.h" nogil:
    ctypedef struct HingeSums:
        double mass  # Σ θ
        double excess  # Σ cost · (slack − width)₊, which at width 0 is the hinge loss
        double n_band  # pairs in the band
        double band_mass  # Σ cost over the band


cdef enum:
    LONG_LIST = 400  # from here on, sorting beats visiting every pair


cdef struct Place:
    # Where an entry and its partners stand, when its list is sorted by descending score.
    int64_t position
    int64_t band_start, band_stop  # as the upper entry: full cost before start, none from stop on
    int64_t upper_start, upper_stop  # the same as the lower entry, counting from the other end


cdef class HingeSweep:
    cdef Lists lists
    cdef Sorter sorter
    cdef double margin, width, scale
    cdef HingeSums sums
    cdef double[::1] band_size  # per entry: the band's pairs that it is on top of
    cdef int64_t[::1] order, places
    cdef double[::1] ascending, tree

    cdef void evaluate(self, const double[::1] scores, double margin, double width, double scale,
                       double[::1] force) noexcept nogil
    cdef void place(self, Py_ssize_t start, Py_ssize_t stop,
                    const double[::1] scores) noexcept nogil
    cdef void sweep_up(self, Py_ssize_t start, Py_ssize_t stop, const double[::1] scores,
                       double[::1] force) noexcept nogil
    cdef void sweep_down(self, Py_ssize_t start, Py_ssize_t stop, const double[::1] scores,
                         double[::1] force) noexcept nogil
