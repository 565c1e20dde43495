"""Algorithm 2 of Qu, Dai and Hu: w ← w − η ∇J.

The step η is Barzilai and Borwein's estimate of the inverse curvature, halved until the objective
falls below its recent values, so it cannot diverge.
"""

from libc.string cimport memcpy

from rankqp._core.algorithm cimport Algorithm, Start
from rankqp._core.dense cimport dot
from rankqp._core.iterate cimport Iterate

cdef enum:
    MEMORY = 10  # a step must improve on the worst of this many objectives
    MAX_HALVINGS = 200

cdef double SUFFICIENT_DECREASE = 1e-4


cdef class GradientDescent(Algorithm):
    cdef double[::1] origin, gradient, earlier_gradient

    def __init__(self, Iterate iterate):
        Algorithm.__init__(self, iterate)
        self.origin, self.gradient = iterate.pool.reals(iterate.k), iterate.pool.reals(iterate.k)
        self.earlier_gradient = iterate.pool.reals(iterate.k)

    cdef int run(self, Start start) except -1 nogil:
        cdef double[MEMORY] recent
        cdef Py_ssize_t j, k = self.iterate.k
        cdef double ceiling, squared, turn, eta
        cdef double* gradient = &self.gradient[0]
        cdef double* earlier = &self.earlier_gradient[0]
        if not self.iterate.evaluate():
            return 0
        for j in range(MEMORY):
            recent[j] = self.iterate.value
        self.iterate.ridge.to_coef_gradient(&self.iterate.gradient[0], gradient)
        # The first step is Polyak's, with the gap as the distance to the optimum's value.
        eta = min(self.iterate.excess, self.iterate.value) / dot(gradient, gradient, k)
        while not self.finished():
            memcpy(&self.origin[0], &self.iterate.coef[0], k * sizeof(double))
            memcpy(earlier, gradient, k * sizeof(double))
            squared, ceiling = dot(earlier, earlier, k), 0
            for j in range(MEMORY):
                ceiling = max(ceiling, recent[j] * (1 + 1e-14))
            for _ in range(MAX_HALVINGS):
                if (self.iterate.move(&self.origin[0], -eta, earlier) and self.iterate.evaluate()
                        and self.iterate.value <= ceiling - SUFFICIENT_DECREASE * eta * squared):
                    break
                eta *= 0.5
            else:
                break
            self.iterate.ridge.to_coef_gradient(&self.iterate.gradient[0], gradient)
            turn = squared - dot(earlier, gradient, k)
            eta *= squared / turn if turn > 0 else 2
            recent[self.termination.n_iter % MEMORY] = self.iterate.value
            self.termination.n_iter += 1
        return 0
