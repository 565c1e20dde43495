from rankqp._core.certificate cimport Certificate
from rankqp._core.iterate cimport Iterate
from rankqp._core.termination cimport Termination


cdef enum Start:
    COLD  # the ridge solution
    WARM  # the caller's guess, or the optimum of a neighbour on the grid
    SAMPLED  # the optimum for a sample of the ranking


cdef class Algorithm:
    cdef readonly Iterate iterate
    cdef Certificate certificate
    cdef Termination termination
    cdef bint is_constrained  # so it always starts cold
    cdef Start first_start

    cdef int run(self, Start start) except -1 nogil
    cdef int solve_one(self, Start start, const double* coef) except -1 nogil
    cdef bint finished(self) except -1 nogil
