from libc.stdint cimport int64_t

from rankqp._core.hinge_sweep cimport HingeSweep


cdef struct Cluster:
    Py_ssize_t first, size  # its places in the sweep's order, and likewise in `members`
    double lowest, highest  # scores


cdef struct Crowd:
    Cluster upper, lower
    Py_ssize_t upper_entry, lower_entry  # of a typical pair
    double cost


cdef class Crowds:
    cdef HingeSweep sweep
    cdef Py_ssize_t size, capacity
    cdef int64_t[::1] storage  # for `crowds`
    cdef Crowd* crowds
    cdef int64_t[::1] members, cluster_of  # each cluster's entries in list order; and per entry
    cdef double work
    cdef double blur  # the widest range of slacks within a crowd

    cdef bint find(self, const double* keys, Py_ssize_t limit) except -1 nogil
    cdef Cluster cluster_at(self, Py_ssize_t first, Py_ssize_t stop,
                            const double* keys) noexcept nogil
    cdef bint find_in_list(self, Py_ssize_t start, Py_ssize_t stop, const double* keys,
                           Py_ssize_t limit) noexcept nogil
    cdef void weigh(self, const double* keys) noexcept nogil
    cdef double spread(self, const Crowd* crowd, double share, double* slope) noexcept nogil
