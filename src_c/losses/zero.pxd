from rankqp._core.loss cimport Loss


cdef class ZeroLoss(Loss):
    pass
