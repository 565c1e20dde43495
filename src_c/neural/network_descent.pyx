"""L-BFGS on a network's objective, which is not convex and may have kinks.

A small gradient is then no test, so it stops when the value has settled. Each step meets the weak
Wolfe conditions, which bisection can reach across a kink (Lewis and Overton, 2013).
"""

import numpy as np

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int64_t

from rankqp._core.dense cimport dot
from rankqp._core.network_objective cimport NetworkObjective
from rankqp._core.pool cimport Pool
from rankqp._core.secants cimport Secants

cdef enum:
    SECANTS = 30
    PATIENCE = 20  # iterations over which progress is measured
    MAX_TRIALS = 30

cdef double NEGLIGIBLE = 1e-3  # an error this small, on standardised targets, is a perfect fit
cdef double DECREASE = 1e-4, FLATTER = 0.9  # Wolfe's constants


cdef class ScaledSecants(Secants):
    """The model is a multiple of the identity, fitted to the last step."""

    cdef int solve_model(self, double* x) except -1 nogil:
        cdef Py_ssize_t j
        cdef const double* change = &self.changes[<Py_ssize_t>self.newest * self.k]
        cdef double scale = (self.curvatures[self.newest] / dot(change, change, self.k)
                             if self.n_secants else 1 / sqrt(max(dot(x, x, self.k), 1e-300)))
        for j in range(self.k):
            x[j] *= scale
        return 0


cdef class NetworkDescent:
    cdef NetworkObjective objective
    cdef ScaledSecants secants
    cdef Py_ssize_t size
    cdef double[::1] point, gradient, trial, trial_gradient, direction
    cdef tuple shape
    cdef readonly double value
    cdef readonly int64_t n_iter

    def __init__(self, NetworkObjective objective, start):
        self.objective, self.size, self.shape = objective, objective.size, start.shape
        self.secants, self.point = ScaledSecants(self.size, SECANTS, Pool()), start.flatten()
        self.gradient, self.trial, self.trial_gradient, self.direction = np.empty((4, self.size))

    @property
    def parameters(self):
        return np.array(self.point).reshape(self.shape)

    def run(self, double tol, int64_t max_iter):
        """True if PATIENCE iterations lowered the value by less than `tol` of it, or if no lower
        point was found; False at `max_iter`."""
        cdef double[PATIENCE] history
        cdef Py_ssize_t oldest
        with nogil:
            self.value = self.objective.evaluate(&self.point[0], &self.gradient[0])
            while self.n_iter < max_iter:
                history[self.n_iter % PATIENCE] = self.value
                if not self.step():
                    break
                self.n_iter += 1
                oldest = self.n_iter % PATIENCE
                if (self.n_iter >= PATIENCE
                        and history[oldest] - self.value <= tol * max(self.value, NEGLIGIBLE)):
                    break
            else:
                with gil:
                    return False
        return True

    cdef bint step(self) except -1 nogil:
        """Go to a lower point, if there is one."""
        cdef Py_ssize_t j
        for j in range(self.size):
            self.direction[j] = -self.gradient[j]
        self.secants.solve(&self.direction[0])
        cdef double first = dot(&self.gradient[0], &self.direction[0], self.size)
        cdef double value, low = 0, high = INFINITY, length = 1
        if not first < -1e-16 * self.value:
            return False
        for _ in range(MAX_TRIALS):
            value = self.value_at(length)
            if not value <= self.value + DECREASE * length * first:
                high = length
            elif dot(&self.trial_gradient[0], &self.direction[0], self.size) < FLATTER * first:
                low = length
            else:
                return self.accept(length, value)
            length = 4 * low if high == INFINITY else low + (0.5 if low else 0.3) * (high - low)
        return low > 0 and self.accept(low, self.value_at(low))

    cdef double value_at(self, double length) except? -1 nogil:
        cdef Py_ssize_t j
        for j in range(self.size):
            self.trial[j] = self.point[j] + length * self.direction[j]
        return self.objective.evaluate(&self.trial[0], &self.trial_gradient[0])

    cdef bint accept(self, double length, double value) noexcept nogil:
        self.secants.add(length, &self.direction[0], &self.gradient[0], &self.trial_gradient[0])
        self.point[:], self.gradient[:], self.value = self.trial, self.trial_gradient, value
        return True
