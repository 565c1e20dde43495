from rankqp._core.working_set cimport WorkingSet


cdef class DifferenceSet(WorkingSet):
    cdef double shortest  # whitened length; a shorter row is scaled up to it
    cdef double[::1] differences  # a scaled row of Ψ for each pair
