"""Limited-memory BFGS: a model of the inverse Hessian, corrected by the last few steps."""

from rankqp._core.dense cimport add_scaled, dot


cdef class Secants:
    """Abstract. A subclass supplies the model."""

    def __init__(self, int k, int capacity, Pool pool):
        self.k, self.capacity = k, capacity
        self.steps = pool.reals(<Py_ssize_t>capacity * k)
        self.changes = pool.reals(<Py_ssize_t>capacity * k)
        self.curvatures, self.shares = pool.reals(capacity), pool.reals(capacity)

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

    cdef bint add(self, double length, const double* direction, const double* earlier_gradient,
                  const double* gradient) noexcept nogil:
        """Keep a step, if it showed a positive curvature."""
        cdef Py_ssize_t j, k = self.k, i = (self.newest + 1) % self.capacity
        for j in range(k):
            self.steps[i * k + j] = length * direction[j]
            self.changes[i * k + j] = gradient[j] - earlier_gradient[j]
        self.curvatures[i] = dot(&self.steps[i * k], &self.changes[i * k], k)
        if not self.curvatures[i] > 0:
            self.n_secants = min(self.n_secants, self.capacity - 1)
            return False
        self.newest, self.n_secants = i, min(self.n_secants + 1, self.capacity)
        return True

    cdef void forget(self) noexcept nogil:
        self.n_secants = 0
