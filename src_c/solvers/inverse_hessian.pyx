"""An estimate of the objective's inverse Hessian at an iterate.

It only guides the steps, and never enters the certificate.
"""


cdef class InverseHessian(Secants):
    """Abstract. A subclass supplies the model, in the coordinates of the iterate's ridge."""

    def __init__(self, Iterate iterate, int capacity):
        Secants.__init__(self, iterate.k, capacity, iterate.pool)
        self.iterate = iterate

    cdef int update(self) except -1 nogil:
        """Fit the model to the iterate, which has just been evaluated."""
        raise NotImplementedError

    cdef int observe(self, double length, const double* direction,
                     const double* earlier_gradient) except -1 nogil:
        """Learn from the step that brought the iterate here. True if it showed any curvature."""
        return self.add(length, direction, earlier_gradient, &self.iterate.gradient[0])
