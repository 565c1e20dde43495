from libc.stdint cimport int64_t

from rankqp._core.active_set cimport ActiveSet
from rankqp._core.solver cimport Solver


cdef class WorkingSet(ActiveSet):
    cdef Py_ssize_t capacity
    cdef int64_t[::1] entry  # per item: an entry that has its row
    cdef int64_t[::1] item_of_row  # plus one, so that 0 means absent
    cdef int64_t[::1] slots  # a hash table of the pairs, plus one, by their rows of Ψ

    cdef int reset(self, Solver solver, Py_ssize_t capacity) except -1 nogil
    cdef Py_ssize_t item_for(self, Solver solver, Py_ssize_t entry) noexcept nogil
    cdef void add(self, Solver solver, Py_ssize_t a, Py_ssize_t b, double cap,
                  double theta) noexcept nogil
    cdef int expect_repeats(self) except -1 nogil
    cdef void merge(self, Solver solver, Py_ssize_t a, Py_ssize_t b, double cap,
                    double theta) noexcept nogil
    cdef int add_every_pair(self, Solver solver) except -1 nogil
    cdef int whiten(self, Solver solver) except -1 nogil
    cdef double add_forces(self, Solver solver, double margin) noexcept nogil
    cdef bint advance(self, Solver solver, double margin, double tolerance) except -1 nogil
