from libc.stdint cimport int32_t, int64_t

from rankqp._core.lists cimport Lists
from rankqp._core.sorting cimport Keyed, Sorter
from rankqp._core.team cimport MOST_PARTS, Team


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


cdef struct ShardSums:
    HingeSums between  # over the pairs between blocks
    double n_zone_within  # the zone's pairs within the blocks of sorted lists
    double extent


cdef struct Job:
    # One evaluation.
    void* sweep
    const double* scores
    double* gradient
    Py_ssize_t n_parts  # of the blocks
    ShardSums[MOST_PARTS] shards


cdef struct Running:
    # What one half of a sweep holds for an entry.
    double gradient
    double edge  # the start of its zone, from the origin


cdef struct ListJob:
    # One long list of an evaluation. The arrays begin with its entries.
    void* sweep
    Py_ssize_t index, start, n, n_parts
    const double* scores
    double* gradient
    const Keyed* ordered
    Running* uppers
    Running* lowers
    double* trees
    HingeSums upper_sums
    double lower_excess, extent


cdef class HingeSweep:
    cdef Lists lists
    cdef Team team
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
    cdef list spaces  # a sorter and trees for each shard of the lists, if there are several

    cdef void cut_into_blocks(self, int64_t* blocks) noexcept nogil
    cdef int evaluate(self, const double[::1] scores, double margin, double width, double scale,
                      double[::1] gradient) except -1 nogil
    cdef bint is_sorted(self, Py_ssize_t i) noexcept nogil
    cdef int within_blocks(self, Job* job, Py_ssize_t part, HingeSums* sums) except -1 nogil
    cdef int sweep_shard(self, Job* job, Py_ssize_t shard, Sorter sorter, double* trees,
                         Team team) except -1 nogil
    cdef int sort(self, ListJob* job, Sorter sorter, Team team) except -1 nogil
    cdef int place(self, ListJob* job, Py_ssize_t part) except -1 nogil
    cdef int between_blocks(self, ListJob* job, bint as_upper, bint as_lower) except -1 nogil
    cdef int scatter(self, ListJob* job, Py_ssize_t part) except -1 nogil
