"""Chooses the compiled solver for a loss, and runs it over a grid of weights."""

from typing import Any, NamedTuple

from rankqp._core.hard_solver import AllPairsHard, Hard
from rankqp._core.hinge_dual import AllPairsHinge
from rankqp._core.hinge_path import Hinge
from rankqp._core.lists import Lists
from rankqp._core.logistic_solver import GradientDescent, Logistic
from rankqp._core.solver import Solver
from rankqp.inputs import checks
from rankqp.inputs.checks import Floats
from rankqp.solvers.merging import merged
from rankqp.solvers.thinning import thinned

SOLVERS: dict[str, dict[str, type[Solver]]] = {
    "hinge": {"auto": Hinge, "active_set": AllPairsHinge},
    "logistic": {"auto": Logistic, "gradient_descent": GradientDescent},
    "hard": {"auto": Hard, "active_set": AllPairsHard},
}
DEFAULT_MAX_ITER = {"auto": 10**7, "active_set": 10**7, "gradient_descent": 10**5}
MAX_COLUMNS = 5000  # a solver keeps several columns × columns matrices


class Method(NamedTuple):
    """How to solve: the options that do not change the optimum, and the loss."""

    loss: str
    solver: str
    tol: float
    max_iter: int

    @classmethod
    def checked(cls, loss: Any, solver: Any, tol: Any, max_iter: Any) -> "Method":
        checks.one_of(loss, "loss", SOLVERS)
        checks.one_of(solver, f"solver for the {loss} loss", SOLVERS[loss])
        steps = DEFAULT_MAX_ITER[solver] if max_iter is None else checks.count(max_iter, "max_iter")
        return cls(loss, solver, checks.positive(tol, "tol"), min(steps, 2**62))

    def run(
        self,
        Phi: Floats,
        y: Floats,
        lists: Lists,
        margin: float,
        alphas: Floats,
        rank_weights: Floats,
        start: Floats | None = None,
    ) -> tuple[Floats, Solver]:
        """[alpha, rank_weight] → (coef…, objective, gap, steps), and the solver that found them."""
        if (self.loss, self.solver) == ("hinge", "auto"):
            lists = merged(Phi, lists)
        solver = self.build(Phi, y, lists, margin)
        if start is None:
            start = self.sampled_start(solver, Phi, lists, margin, alphas[:1], rank_weights[:1])
        return solver.solve(alphas, rank_weights, start), solver

    def build(self, Phi: Floats, y: Floats | Solver, lists: Lists, margin: float) -> Solver:
        n_columns = Phi.shape[1]
        if not 1 <= n_columns <= MAX_COLUMNS:
            raise ValueError(f"Phi has {n_columns:,} columns, but must have 1 to {MAX_COLUMNS:,}")
        if self.solver == "active_set":
            checks.within_memory(
                40 * lists.n_pairs + 8 * n_columns * min(len(Phi), lists.n_entries),
                f'solver="active_set" over {lists.n_pairs:,} pairs',
                'solver="auto" finds the same optimum without listing the pairs.',
            )
        return SOLVERS[self.loss][self.solver](Phi, y, lists, margin, self.tol, self.max_iter)

    def sampled_start(
        self,
        solver: Solver,
        Phi: Floats,
        lists: Lists,
        margin: float,
        alpha: Floats,
        rank_weight: Floats,
    ) -> Floats | None:
        """For a large ranking, the optimum on a sample, which is itself started from a sample."""
        sample = thinned(lists) if self.solver == "auto" and self.loss != "hard" else None
        if sample is None:
            return None
        Phi, lists = Phi[sample[0]], sample[1]
        coarse = self._replace(tol=max(self.tol, 1e-5)).build(Phi, solver, lists, margin)
        start = self.sampled_start(coarse, Phi, lists, margin, alpha, rank_weight)
        coef = coarse.solve(alpha, rank_weight, start)[0, 0, :-3]
        solver.start_from(coarse)
        return coef
