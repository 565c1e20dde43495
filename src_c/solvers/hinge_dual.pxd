from rankqp._core.hinge cimport HingeSweep
from rankqp._core.newton cimport Newton
from rankqp._core.working_set cimport WorkingSet


cdef class AllPairsHinge(Newton):
    cdef HingeSweep sweep
    cdef WorkingSet working
    cdef double[::1] held_force  # from the pairs held at their caps, outside the working set
    cdef double held_mass
    cdef double exact_objective  # the best objective that was not just a smoothed upper bound
    cdef bint holds_every_pair

    cdef int polish(self, int rounds) except -1 nogil
    cdef void offer_exact_objective(self) noexcept nogil
    cdef double held_term(self) noexcept nogil
    cdef void offer_multipliers(self) noexcept nogil
    cdef bint held_pairs_crossed(self) noexcept nogil
