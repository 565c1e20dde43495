from libc.stdint cimport int32_t, int64_t

from rankqp._core.lists cimport Lists
from rankqp._core.sorting cimport Sorter


cdef extern from "hinge.h" nogil:
    ctypedef struct HingeSums:
        double mass  # Σ θ
        double excess  # Σ cost · (slack − width)₊, which at width 0 is the hinge loss
        double n_zone  # pairs in the Huber zone
        double zone_mass  # Σ cost over them


cdef enum:
    LONG_LIST = 128  # from here on, sorting beats visiting every pair


cdef struct Placed:
    # An entry of a long list, at its place in the order of the scores.
    double score, weight
    double zone_size  # its pairs in the zone with entries of lower blocks
    int32_t entry, block  # both counted within the list


cdef class HingeSweep:
    cdef Lists lists
    cdef Py_ssize_t n_blocks
    cdef const int64_t[::1] blocks  # their bounds, in entries
    cdef int64_t[::1] first_block  # per list, and then n_blocks
    cdef int32_t[::1] block_of  # per entry, within its list

    # The last evaluation.
    cdef double margin, width, scale
    cdef HingeSums sums
    cdef double n_zone_unsorted  # the zone's pairs in short lists
    cdef double extent  # the largest distance from an origin that entered a sum
    cdef double[::1] zone_size  # per entry: its pairs in the zone with lower entries of its block
    cdef Placed[::1] placed

    cdef Sorter sorter
    cdef double[::1] trees

    cdef void cut_into_blocks(self, int64_t* blocks) noexcept nogil
    cdef void evaluate(self, const double[::1] scores, double margin, double width, double scale,
                       double[::1] gradient) noexcept nogil
    cdef bint is_sorted(self, Py_ssize_t i) noexcept nogil
    cdef void sort(self, Py_ssize_t start, Py_ssize_t n, const double* scores) noexcept nogil
    cdef void between_blocks(self, Py_ssize_t list_index, double* gradient) noexcept nogil
