from libc.stdint cimport int64_t

from rankqp._core.active_set cimport ActiveSet
from rankqp._core.factored_ridge cimport FactoredRidge
from rankqp._core.iterate cimport Iterate


cdef class WorkingSet(ActiveSet):
    cdef Iterate iterate
    cdef FactoredRidge ridge
    cdef Py_ssize_t capacity
    cdef int64_t[::1] entry  # per item: an entry that has its row
    cdef int64_t[::1] item_of_row  # plus one, so that 0 means absent

    cdef int reset(self, Py_ssize_t capacity) except -1 nogil
    cdef Py_ssize_t item_for(self, Py_ssize_t entry) noexcept nogil
    cdef void add(self, Py_ssize_t a, Py_ssize_t b, double bound, double theta) noexcept nogil
    cdef int add_every_pair(self) except -1 nogil
    cdef int whiten(self) except -1 nogil
    cdef double add_slope(self, double margin, double* slope, Py_ssize_t first) noexcept nogil
    cdef int allocate(self, Py_ssize_t n_pairs, Py_ssize_t n_items) except -1
    cdef Py_ssize_t entry_of(self, Py_ssize_t pair, bint is_upper) noexcept nogil
    cdef int record_constraints(self) except -1 nogil
    cdef void fetch_scores(self) noexcept nogil
    cdef bint advance(self, double margin, double tolerance) except -1 nogil
    cdef every_multiplier(self)
