"""Qu, Dai and Hu's RBF network, with its settings given."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike

from rankqp.estimators.base import balanced_rank_weight
from rankqp.estimators.network import RBFNetwork, ScaledProblem
from rankqp.ranking import Ranking


class RBFRankRegressor(RBFNetwork):
    """A bias plus Gaussians exp(−‖x − c‖² / width²), fitted to labels and a ranking by `solve`.

    It trusts the ranking as much as it is told to. `RankPriorRegressor` works that out for itself.

    Args:
        loss, alpha, weighting, solver, tol, max_iter: As in `solve`.
        rank_weight: As in `solve`. None is 0.3, lowered until the pairs weigh at most twice as much
            as the labels. A ranking that outweighs them sets the scale by the margin alone.
        margin: As in `solve`, in standard deviations of the labels.
        n_centers: How many centres to place, if there are that many distinct rows.
        centers: "k-center" or "k-means", over the labelled and ranked rows; or an array of centres
            in the units of X, which overrides `n_centers`.
        width: One width, or one per centre, in standard deviations of the features. None is twice
            the mean distance from a centre to its nearest neighbour.
        scale: Whether to standardise X and y. If not, `margin` and `width` are in their units.
        max_time: As in `solve`, counted from the start of `fit`.
        n_jobs: Threads, in `fit` and `predict`. The results are the same for any number.
        random_state: Seeds k-means.

    Attributes:
        centers_: The centres, in the units of X.
        widths_: Their widths, in the units of `width`.
        solution_: The `Solution` of the scaled problem, with the bias first in its `coef`.
    """

    def __init__(
        self,
        *,
        loss: str = "hinge",
        alpha: float = 0.1,
        rank_weight: float | None = None,
        margin: float = 0.5,
        weighting: str = "uniform",
        n_centers: int = 50,
        centers: str | ArrayLike = "k-center",
        width: float | ArrayLike | None = None,
        scale: bool = True,
        solver: str = "auto",
        tol: float = 1e-8,
        max_iter: int | None = None,
        max_time: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.loss = loss
        self.alpha = alpha
        self.rank_weight = rank_weight
        self.margin = margin
        self.weighting = weighting
        self.n_centers = n_centers
        self.centers = centers
        self.width = width
        self.scale = scale
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.max_time = max_time
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        ranking: Ranking | ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
    ) -> RBFRankRegressor:
        """Fit to the rows of X, with y NaN where unmeasured, and a ranking of the same rows.

        `sample_weight` is a factor on each label's squared error. It also enters the scaling of y
        and the default rank_weight, but not the pairs, the scaling of X or the centres.
        """
        method, termination = self._method(self.max_time)
        problem = ScaledProblem(X, y, ranking, sample_weight, self.scale)
        self._fit_weights(
            problem,
            method,
            termination,
            *self._basis(problem, self.n_centers),
            alpha=self.alpha,
            rank_weight=self._balanced(problem) if self.rank_weight is None else self.rank_weight,
            margin=self.margin,
        )
        return self

    def _balanced(self, problem: ScaledProblem) -> float:
        weight = problem.labels == problem.labels if problem.weight is None else problem.weight
        pairs = problem.sources.compiled(self.weighting).total_weight
        return balanced_rank_weight(float(weight.sum()), pairs)
