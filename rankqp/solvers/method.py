"""Puts a solver together from its parts: a design, the labels' term, a loss and an algorithm."""

from typing import Any, NamedTuple

from rankqp._core.algorithm import Algorithm
from rankqp._core.factored_ridge import FactoredRidge
from rankqp._core.implicit_ridge import ImplicitRidge
from rankqp._core.iterate import Iterate
from rankqp._core.lists import Lists
from rankqp._core.ridge import Ridge
from rankqp._core.thinning import thinned
from rankqp.inputs import checks
from rankqp.inputs.checks import Floats
from rankqp.solvers.designs import Matrix, compiled, rows_of
from rankqp.solvers.losses import LOSSES, MATRIX_FREE_LOSSES

DEFAULT_MAX_ITER = {"auto": 10**7, "active_set": 10**7, "gradient_descent": 10**5}
MAX_COLUMNS = 5000  # for a method that keeps columns × columns matrices
MAX_MATRIX_FREE_COLUMNS = 2**26  # whose weights alone take 512 MiB
FEW_LABELS = 256  # are always worth a labels × labels factor
SAMPLE_TOL = 1e-5  # a sample's optimum is no nearer than this to the whole's


class Problem(NamedTuple):
    """All of an objective but its loss, alpha and rank_weight."""

    Phi: Matrix
    y: Floats
    lists: Lists
    margin: float
    weighting: str


class Method(NamedTuple):
    """How to solve: the options that do not change the optimum, and the loss."""

    loss: str
    solver: str
    tol: float
    max_iter: int

    @classmethod
    def checked(cls, loss: Any, solver: Any, tol: Any, max_iter: Any) -> "Method":
        checks.one_of(loss, "loss", LOSSES)
        checks.one_of(solver, f"solver for the {loss} loss", LOSSES[loss].solvers)
        steps = DEFAULT_MAX_ITER[solver] if max_iter is None else checks.count(max_iter, "max_iter")
        return cls(loss, solver, checks.positive(tol, "tol"), min(steps, 2**62))

    @property
    def needs_factor(self) -> bool:
        """Whether it rests on the active-set method, which works in whitened coordinates."""
        return self.loss == "hard" or self.solver == "active_set"

    def check_size(self, n_rows: int, n_columns: int, lists: Lists) -> None:
        """Refuse a problem that is past a limit, from its shape alone."""
        most = MAX_COLUMNS if self.needs_factor else MAX_MATRIX_FREE_COLUMNS
        if not 1 <= n_columns <= most:
            why = ' for loss="hard" or solver="active_set"' if self.needs_factor else ""
            raise ValueError(f"Phi has {n_columns:,} columns, but must have 1 to {most:,}{why}")
        if self.solver == "active_set":
            checks.within_memory(
                40 * lists.n_pairs + 8 * n_columns * min(n_rows, lists.n_entries),
                f'solver="active_set" over {lists.n_pairs:,} pairs',
                'solver="auto" finds the same optimum without listing the pairs.',
            )

    def factored(self, problem: Problem, ridge: Ridge | None = None) -> Algorithm:
        """An algorithm that whitens the problem, with columns × columns matrices."""
        design, named = compiled(problem.Phi), LOSSES[self.loss]
        ridge = FactoredRidge(design, problem.y) if ridge is None else ridge
        loss = named.build(problem.lists, problem.margin, problem.weighting)
        return named.solvers[self.solver](Iterate(design, ridge, loss, self.tol), self.max_iter)

    def matrix_free(self, problem: Problem) -> Algorithm:
        """An algorithm that needs only products with Φ and Φᵀ."""
        build = MATRIX_FREE_LOSSES[self.loss].solvers[self.solver]
        return build(self.implicit_iterate(problem), self.max_iter)

    def implicit_iterate(self, problem: Problem, most_factored: int = FEW_LABELS) -> Iterate:
        design = compiled(problem.Phi)
        # Solving with the labels' factor should cost no more than a product with Φ.
        most_factored = max(most_factored, min(int(design.n_stored**0.5) // 2, MAX_COLUMNS))
        loss = MATRIX_FREE_LOSSES[self.loss].build(problem.lists, problem.margin, problem.weighting)
        return Iterate(design, ImplicitRidge(design, problem.y, most_factored), loss, self.tol)

    def sampled_start(
        self, algorithm: Algorithm, problem: Problem, alpha: float, rank_weight: float
    ) -> Floats | None:
        """For a large ranking, the optimum on a sample, which is itself started from a sample."""
        is_wanted = self.solver == "auto" and self.loss != "hard" and rank_weight > 0
        if not is_wanted or (sample := thinned(problem.lists, problem.Phi.shape[0])) is None:
            return None
        rows, lists = sample
        problem = problem._replace(Phi=rows_of(problem.Phi, rows), lists=lists)
        rough = self._replace(tol=max(self.tol, SAMPLE_TOL))
        # The factor stands for the labelled rows, so the sample need not hold them.
        coarse = rough.factored(problem, algorithm.iterate.ridge)
        start = self.sampled_start(coarse, problem, alpha, rank_weight)
        coef = coarse.solve(alpha, rank_weight, start)[0]
        algorithm.learn_from(coarse)
        return coef
