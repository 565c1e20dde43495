"""Minimises a smooth objective: Newton's method with a `CholeskyHessian`, and preconditioned L-BFGS
with a `DiagonalHessian`.

A smooth loss is its own minorant, so the gap is ½ gᵀH⁻¹g / objective, with H the Hessian of the
labels' term alone. Newton's decrement would be smaller, but it is no bound.
"""

from rankqp._core.algorithm cimport COLD, SAMPLED, Algorithm, Start
from rankqp._core.cholesky_hessian cimport CholeskyHessian
from rankqp._core.hessians cimport hessian_for
from rankqp._core.inverse_hessian cimport InverseHessian
from rankqp._core.iterate cimport Iterate
from rankqp._core.line_search cimport LineSearch
from rankqp._core.loss cimport Loss

cdef double SPAN = 8  # margins that the scores may span before the loss is first smoothed
cdef double SHARPENING = 4
cdef double CENTRED = 0.01  # the decrement, over the objective, at which to sharpen
cdef double GOOD_STEP = 0.02  # the model is kept while each step leaves this share of the gap


cdef class QuasiNewton(Algorithm):
    """Scores that span many margins make the loss almost a kink, so a cold start smooths it, and
    then sharpens it by stages."""

    cdef Loss loss
    cdef InverseHessian hessian
    cdef LineSearch line

    def __init__(self, Iterate iterate):
        cdef InverseHessian hessian = hessian_for(iterate)
        Algorithm.__init__(self, iterate)
        self.loss, self.hessian, self.line = iterate.loss, hessian, LineSearch(hessian)

    def learn_from(self, QuasiNewton sampled):
        """A sample's Hessian serves about as well as the full one, and is already paid for."""
        cdef CholeskyHessian ours = self.hessian, theirs = sampled.hessian
        if theirs.cholesky[0] > 0:
            ours.cholesky[:] = theirs.cholesky
            self.first_start = SAMPLED

    cdef int run(self, Start start) except -1 nogil:
        cdef double decrement, before, length
        cdef bint stale = start != SAMPLED, fresh
        self.loss.smoothing = 0
        if start == COLD:
            self.loss.smoothing = max(0, self.iterate.score_spread() / SPAN - self.loss.margin)
        self.hessian.forget()
        self.line.reset_progress()
        if not self.iterate.evaluate():
            return 0
        while not (self.finished() or self.line.is_stuck()):
            self.termination.n_iter += 1
            if stale:
                self.hessian.update()
            fresh = stale and self.hessian.n_secants == 0
            before, decrement = self.iterate.excess, self.line.aim(&self.iterate.gradient[0])
            length = self.line.search()
            stale = length != 1 or self.iterate.excess > GOOD_STEP * before
            if self.loss.smoothing and (length == 0 or decrement <= CENTRED * self.iterate.value):
                self.loss.smoothing = max(
                    0, (self.loss.margin + self.loss.smoothing) / SHARPENING - self.loss.margin)
                self.iterate.evaluate()
                self.line.reset_progress()
                stale = True
            elif length == 0 or decrement < 1e-30 * self.iterate.value:
                if fresh:
                    break
                self.hessian.forget()
                stale = True
        return 0
