from libc.stdint cimport int64_t


cdef enum Interruption:
    NONE
    OUT_OF_TIME
    STOPPED


cdef class Termination:
    cdef readonly double tol
    cdef double aim  # the gap at which algorithms stop
    cdef public int64_t n_iter
    cdef readonly int64_t max_iter
    cdef double deadline, next_report, work
    cdef Interruption interruption
    cdef Termination whole  # the fit that this is a stage of, if any
    cdef object watcher

    cdef void restart(self) noexcept nogil
    cdef int spend(self, double work) except -1 nogil
    cdef bint is_interrupted(self) except -1 nogil
    cdef bint is_spent(self) except -1 nogil
    cdef bint is_met(self, double gap) except -1 nogil
    cdef int watch(self, watcher) except -1
    cdef int report(self) except -1
