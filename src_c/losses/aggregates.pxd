from libc.stdint cimport int64_t

from rankqp._core.hinge_sweep cimport HingeSweep


cdef struct Cluster:
    Py_ssize_t first, size  # its places in `members`
    Py_ssize_t typical  # one of its entries
    double lowest, highest  # the scores of the run that it is part of
    double range  # of its own scores


cdef struct Aggregate:
    const Cluster* upper
    const Cluster* lower
    double cost


cdef class Aggregates:
    cdef HingeSweep sweep
    cdef Py_ssize_t size, capacity, n_clusters
    cdef Aggregate* aggregates
    cdef Cluster* clusters
    cdef int64_t[::1] aggregate_memory, cluster_memory
    cdef int64_t[::1] members  # each cluster's entries, in list order
    cdef int64_t[::1] cluster_of  # per entry
    cdef double[::1] run_keys
    cdef double work
    cdef double slack_range  # the widest range of slacks within an aggregate

    cdef Py_ssize_t count(self, double tolerance, Py_ssize_t limit) noexcept nogil
    cdef Py_ssize_t run_end(self, Py_ssize_t first, Py_ssize_t stop,
                            double tolerance) noexcept nogil
    cdef bint find(self, const double* keys, double tolerance, Py_ssize_t limit) except -1 nogil
    cdef void split_run(self, Py_ssize_t start, Py_ssize_t first, Py_ssize_t end,
                        const double* keys, double tolerance) noexcept nogil
    cdef bint pair_clusters(self, Py_ssize_t first_cluster, Py_ssize_t limit) noexcept nogil
    cdef void weigh(self) noexcept nogil
    cdef double spread(self, const Aggregate* aggregate, double share, double* slope) noexcept nogil
