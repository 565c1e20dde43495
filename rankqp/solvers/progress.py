"""Gives a caller's callback the best point so far, whichever route or sample it came from."""

from collections.abc import Callable

import numpy as np

from rankqp._core.termination import Termination
from rankqp.inputs.checks import Floats
from rankqp.solvers.method import Method, Problem
from rankqp.solvers.routes import Fit


class Progress:
    """It values points on an iterate of its own, so watching a fit does not change it."""

    def __init__(
        self, method: Method, problem: Problem, show: Callable[[Fit, int], object]
    ) -> None:
        self._iterate = method.implicit_iterate(problem, Termination(0, 0), most_factored=0)
        self._weights, self._show = (problem.alpha, problem.rank_weight), show
        self._bound, self.best = 0.0, Fit(np.zeros(problem.Phi.data.shape[1]), np.inf, 1.0)

    def __call__(self, coef: Floats | None, bound: float, steps: int) -> None:
        coef = self.best.coef if coef is None else coef  # w = 0 meets every constraint
        objective = self._iterate.objective_at(coef, *self._weights)
        if objective < self.best.objective:
            self.best = Fit(coef, objective, 1.0)
        self._bound = max(self._bound, bound)
        gap = abs(1 - self._bound / self.best.objective) if self.best.objective else 0.0
        self._show(self.best._replace(coef=self.best.coef.copy(), gap=gap), steps)
