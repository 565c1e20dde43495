"""An estimate of the objective's inverse Hessian: a model, corrected by the last few steps.

The correction is limited-memory BFGS. An estimate only guides the steps, and never enters
the certificate.
"""

from rankqp._core.dense cimport add_scaled, dot


cdef class InverseHessian:
    """Abstract. A subclass supplies the model, in the coordinates of the iterate's ridge."""

    def __init__(self, Iterate iterate, int capacity):
        self.iterate, self.k, self.capacity = iterate, iterate.k, capacity
        self.steps = iterate.pool.reals(<Py_ssize_t>capacity * self.k)
        self.changes = iterate.pool.reals(<Py_ssize_t>capacity * self.k)
        self.curvatures, self.shares = iterate.pool.reals(capacity), iterate.pool.reals(capacity)

    cdef int update(self) except -1 nogil:
        """Fit the model to the iterate, which has just been evaluated."""
        raise NotImplementedError

    cdef int solve_model(self, double* x) except -1 nogil:
        raise NotImplementedError

    cdef int solve(self, double* x) except -1 nogil:
        """x ← the estimate times x."""
        cdef Py_ssize_t age, i, k = self.k
        for age in range(self.n_secants):
            i = (self.newest + self.capacity - age) % self.capacity
            self.shares[i] = dot(&self.steps[i * k], x, k) / self.curvatures[i]
            add_scaled(x, -self.shares[i], &self.changes[i * k], k)
        self.solve_model(x)
        for age in range(self.n_secants - 1, -1, -1):
            i = (self.newest + self.capacity - age) % self.capacity
            add_scaled(x, self.shares[i] - dot(&self.changes[i * k], x, k) / self.curvatures[i],
                       &self.steps[i * k], k)
        return 0

    cdef int observe(self, double length, const double* direction,
                     const double* earlier_gradient) except -1 nogil:
        """Learn from the step that brought the iterate here. True if it showed any curvature."""
        cdef Py_ssize_t j, k = self.k, i = (self.newest + 1) % self.capacity
        for j in range(k):
            self.steps[i * k + j] = length * direction[j]
            self.changes[i * k + j] = self.iterate.gradient[j] - earlier_gradient[j]
        self.curvatures[i] = dot(&self.steps[i * k], &self.changes[i * k], k)
        if not self.curvatures[i] > 0:  # the objective is strictly convex, so this is rounding
            self.n_secants = min(self.n_secants, self.capacity - 1)
            return False
        self.newest, self.n_secants = i, min(self.n_secants + 1, self.capacity)
        return True

    cdef void forget(self) noexcept nogil:
        self.n_secants = 0
