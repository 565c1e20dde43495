"""Minimises E(w) + rank_weight · Σ c · log(1 + exp(−lead / margin)).

The loss is its own minorant at the current scores, so the gap is ½‖gradient‖² / objective with the
gradient taken in the whitened space. Newton's decrement would be smaller, but it is no bound.
"""

from libc.math cimport INFINITY
from libc.string cimport memcpy

from rankqp._core.curvature cimport Curvature
from rankqp._core.dense cimport dot
from rankqp._core.logistic cimport LogisticSweep
from rankqp._core.newton cimport Newton

cdef enum:
    MAX_NEWTON_STEPS = 500
    MEMORY = 10  # gradient descent must improve on the worst of this many objectives


cdef class Logistic(Newton):
    """Newton's method. Scores that span many margins make the loss almost a kink, so it starts
    from a softer loss with the same slopes, and sharpens that by stages."""

    cdef LogisticSweep sweep
    cdef Curvature curvature
    cdef double softness  # the margin in use, as a multiple of the true one

    def prepare(self):
        Newton.prepare(self)
        self.sweep, self.curvature = LogisticSweep(self.lists, self.pool), Curvature(self)

    def start_from(self, Logistic sampled):
        """A sample's Hessian serves about as well as the full one, and is already paid for."""
        self.cholesky[:] = sampled.cholesky
        self.coarse = sampled.cholesky[0] > 0

    cdef bint evaluate(self) except -1 nogil:
        if not self.rescore():
            return False
        cdef double loss = self.sweep.evaluate(
            self.scores, self.softness * self.margin, self.softness * self.rank_weight,
            &self.force[0], NULL)
        self.value = self.ridge_value + loss
        if self.softness == 1:
            self.offer_point(loss)
        self.residual = self.offer_forces(loss if self.softness == 1 else -INFINITY)
        return self.value + self.residual < INFINITY

    cdef int run(self) except -1 nogil:
        cdef double decrement, before, length
        cdef bint stale = not self.coarse
        self.softness = 1
        if not (self.warm or self.coarse) and self.rescore():
            self.softness = max(1, self.score_spread() / (8 * self.margin))
        if not self.evaluate():
            return 0
        for _ in range(MAX_NEWTON_STEPS):
            if self.finished():
                break
            self.n_iter += 1
            if stale:
                self.curvature.assemble(self, self.sweep.t, self.rank_weight / self.softness
                                        / (self.margin * self.margin), self.hessian)
                self.whiten_hessian()
                self.factorise()
            before, decrement = self.residual, self.find_direction(&self.gradient[0])
            length = self.line_search()
            if self.softness > 1 and (length == 0 or decrement <= 0.01 * self.value):
                self.softness, stale = max(1, self.softness / 4), True
                self.evaluate()
            elif stale and (length == 0 or decrement < 1e-30 * self.value):
                break
            else:  # keep the Hessian for as long as each step cuts the gap fifty-fold
                stale = length != 1 or self.residual > 0.02 * before
        if self.softness > 1:
            self.softness = 1
            self.evaluate()
        return 0


cdef class GradientDescent(Logistic):
    """Algorithm 2: w ← w − η ∇J. The step η is Barzilai and Borwein's estimate of the inverse
    curvature, halved until the objective falls below its recent values, so it cannot diverge."""

    cdef int run(self) except -1 nogil:
        cdef double[MEMORY] recent
        cdef Py_ssize_t j
        cdef double ceiling, squared, turn, eta = 1 / self.ridge.trace()
        self.softness = 1
        if not self.evaluate():
            return 0
        for j in range(MEMORY):
            recent[j] = self.value
        self.ridge.descent_in_w(self.gradient, self.direction)
        while not self.finished():
            memcpy(&self.origin[0], &self.coef[0], self.k * sizeof(double))
            memcpy(&self.step[0], &self.direction[0], self.k * sizeof(double))
            squared, ceiling = dot(&self.step[0], &self.step[0], self.k), 0
            for j in range(MEMORY):
                ceiling = max(ceiling, recent[j] * (1 + 1e-14))
            for _ in range(200):
                if self.go(eta) and self.value <= ceiling - 1e-4 * eta * squared:
                    break
                eta *= 0.5
            else:
                break
            self.ridge.descent_in_w(self.gradient, self.direction)
            turn = squared - dot(&self.step[0], &self.direction[0], self.k)
            eta *= squared / turn if turn > 0 else 2
            recent[self.n_iter % MEMORY] = self.value
            self.n_iter += 1
        return 0
