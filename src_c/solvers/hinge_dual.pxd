from rankqp._core.aggregates cimport Aggregates
from rankqp._core.hinge cimport HingeLoss
from rankqp._core.iterate cimport Iterate
from rankqp._core.working_set cimport WorkingSet


cdef class HingeDual:
    cdef Iterate iterate
    cdef HingeLoss loss
    cdef WorkingSet working
    cdef bint holds_every_pair
    cdef double[::1] held_slope  # from the pairs outside the working set that have their full cost
    cdef double held_mass

    cdef Aggregates aggregates  # the working set's first pairs stand for these
    cdef double[::1] keys
    cdef bint lists_aggregates
    cdef bint limited_by_aggregation  # only differences within aggregates kept the last gap open

    cdef int list_every_pair(self, bint warm) except -1 nogil
    cdef Py_ssize_t n_listed(self) noexcept nogil
    cdef double aggregation_error(self) noexcept nogil
    cdef bint has_kinks(self, double n, double distinct) noexcept nogil
    cdef bint can_list(self, Py_ssize_t limit) except -1 nogil
    cdef const double* row_keys(self) except NULL nogil
    cdef double list_zone(self, double radius, Py_ssize_t limit) except -1 nogil
    cdef void add_smoothed(self, Py_ssize_t a, Py_ssize_t b, double cost) noexcept nogil
    cdef int optimise(self) except -1 nogil
    cdef double held_term(self) noexcept nogil
    cdef int record_multipliers(self) except -1 nogil
    cdef double aggregate_mass(self) noexcept nogil
    cdef double visible_loss(self) noexcept nogil
