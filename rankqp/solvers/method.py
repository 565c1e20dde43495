"""Puts a solver together from its parts: a design, the labels' term, a loss and an algorithm."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from rankqp._core.algorithm import Algorithm
from rankqp._core.factored_ridge import FactoredRidge
from rankqp._core.implicit_ridge import ImplicitRidge
from rankqp._core.iterate import Iterate
from rankqp._core.lists import Lists
from rankqp._core.ridge import Ridge
from rankqp._core.team import Team
from rankqp._core.termination import Termination
from rankqp._core.thinning import thinned
from rankqp.inputs import checks
from rankqp.inputs.checks import Floats
from rankqp.solvers.designs import Matrix
from rankqp.solvers.losses import LOSSES, NamedLoss, Solver

MAX_COLUMNS = 5000  # for a method that keeps columns × columns matrices
MAX_MATRIX_FREE_COLUMNS = 2**26  # whose weights alone take 512 MiB
FEW_LABELS = 256  # are always worth a labels × labels factor
SAMPLE_TOL = 1e-5  # a sample's optimum is no nearer than this to the whole's

Report = Callable[[Floats | None, float, int], None]  # the best coef, a lower bound, the steps


class Problem(NamedTuple):
    """All of an objective but its loss, and who shares or follows the work on it."""

    Phi: Matrix
    y: Floats
    lists: Lists
    margin: float
    weighting: str
    alpha: float
    rank_weight: float
    root_weight: Floats | None = None  # the square root of each label's weight
    team: Team | None = None
    report: Report | None = None


def termination_for(solver: Solver, tol: Any, max_iter: Any, max_time: Any = None) -> Termination:
    steps = solver.max_iter if max_iter is None else checks.count(max_iter, "max_iter")
    is_unlimited = max_time is None or (isinstance(max_time, float) and max_time == math.inf)
    seconds = math.inf if is_unlimited else checks.positive(max_time, "max_time", or_zero=True)
    return Termination(checks.positive(tol, "tol"), min(steps, 2**62), seconds)


class Method(NamedTuple):
    loss: NamedLoss
    solver: Solver

    @classmethod
    def named(cls, loss: Any, solver: Any) -> "Method":
        checks.one_of(loss, "loss", LOSSES)
        checks.one_of(solver, f"solver for the {loss} loss", LOSSES[loss].solvers)
        return cls(LOSSES[loss], LOSSES[loss].solvers[solver])

    def check_size(self, n_rows: int, n_columns: int, lists: Lists) -> None:
        """Refuse a problem that is past a limit, from its shape alone."""
        most = MAX_MATRIX_FREE_COLUMNS if self.solver.matrix_free else MAX_COLUMNS
        if not 1 <= n_columns <= most:
            why = "" if self.solver.matrix_free else ' for loss="hard" or solver="active_set"'
            raise ValueError(f"Phi has {n_columns:,} columns, but must have 1 to {most:,}{why}")
        if self.solver.lists_pairs:
            checks.within_memory(
                40 * lists.n_pairs + 8 * n_columns * min(n_rows, lists.n_entries),
                f'solver="active_set" over {lists.n_pairs:,} pairs',
                'solver="auto" finds the same optimum without listing the pairs.',
            )

    def factored(
        self, problem: Problem, termination: Termination, ridge: Ridge | None = None
    ) -> Algorithm:
        """An algorithm that whitens the problem, with columns × columns matrices."""
        design = problem.Phi.compiled(problem.team)
        ridge = FactoredRidge(design, problem.y, problem.root_weight) if ridge is None else ridge
        loss = self.loss.build(problem.lists, problem.margin, problem.weighting, problem.team)
        return self.solver.factored(Iterate(design, ridge, loss, termination))

    def matrix_free(self, problem: Problem, termination: Termination) -> Algorithm:
        """An algorithm that needs only products with Φ and Φᵀ."""
        assert self.solver.matrix_free
        iterate = self.implicit_iterate(problem, termination, most_factored(problem))
        return self.solver.matrix_free(iterate)

    def implicit_iterate(
        self, problem: Problem, termination: Termination, most_factored: int
    ) -> Iterate:
        design = problem.Phi.compiled(problem.team)
        build = self.loss.build_matrix_free or self.loss.build
        loss = build(problem.lists, problem.margin, problem.weighting, problem.team)
        ridge = ImplicitRidge(design, problem.y, problem.root_weight, most_factored)
        return Iterate(design, ridge, loss, termination)

    def sampled_start(
        self, algorithm: Algorithm, problem: Problem, termination: Termination
    ) -> Floats | None:
        """For a large ranking, the optimum on a sample, which is itself started from a sample."""
        is_wanted = self.solver.takes_short_cuts and problem.rank_weight > 0
        if not is_wanted or (sample := thinned(problem.lists, len(problem.y))) is None:
            return None
        rows, lists = sample
        whole = problem.report  # for which a sample's bounds and steps mean nothing
        report = whole and (lambda coef, *_: whole(coef, 0, 0))
        problem = problem._replace(Phi=problem.Phi.rows(rows), y=problem.y[rows], lists=lists)
        stage = termination.stage(max(termination.tol, SAMPLE_TOL), termination.max_iter)
        # The factor stands for the labelled rows, so the sample need not hold them.
        coarse = self.factored(problem, stage, algorithm.iterate.ridge)
        start = self.sampled_start(coarse, problem, stage)
        coef = coarse.solve(problem.alpha, problem.rank_weight, start, report)[0]
        algorithm.learn_from(coarse)
        return coef


def most_factored(problem: Problem) -> int:
    """Of labels. Solving with their factor should cost no more than a product with Φ."""
    return max(FEW_LABELS, min(int(problem.Phi.data.size**0.5) // 2, MAX_COLUMNS))
