"""What the two RBF estimators share: the scaled problem, its bases, and the final fit."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from rankqp import scaling
from rankqp._core.centers import k_center
from rankqp._core.gaussian import Gaussians
from rankqp._core.moments import standardised
from rankqp.caller import warn_caller
from rankqp.estimators import basis
from rankqp.estimators.base import RankingRegressor, Table
from rankqp.exceptions import NoPairsWarning
from rankqp.inputs import checks, frames
from rankqp.inputs.checks import Floats
from rankqp.inputs.tables import MadeTable
from rankqp.models.rbf import RBFModel
from rankqp.ranking import aligned_sources, ranking_of
from rankqp.solvers import solve
from rankqp.solvers.method import MAX_COLUMNS, Method


class ScaledProblem:
    """The rows that bear on the fit, standardised if asked.

    A row with neither a label nor a pair is dropped, so that it changes nothing.
    """

    def __init__(self, X: Any, y: Any, ranking: Any, scale: bool) -> None:
        self.table = Table.checked(X, y, ranking=ranking)
        X, y, _ = self.table
        scale = checks.flag(scale, "scale")
        self.sources = aligned_sources(ranking, len(X), "X")
        ranked = self.sources.is_ranked()
        if ranking is not None and not ranked.any():
            warn_caller(
                "the ranking has no pairs, so the fit uses the labels alone", NoPairsWarning
            )
        self.used = ranked | (y == y)
        if not self.used.all():
            X, y, self.sources = X[self.used], y[self.used], self.sources.among(self.used)
        self.shift, self.factor = scaling.feature_scaling(X)
        self.table.warn_of_outlier(X, self.used, self.shift, self.factor)
        if not scale:
            self.shift, self.factor = np.zeros(X.shape[1]), np.ones(X.shape[1])
        self.y_mean, self.y_scale = scaling.label_scaling(y) if scale else (0.0, 1.0)
        self.Z = standardised(X, self.shift, self.factor)
        self.labels = (y - self.y_mean) / self.y_scale

    def design(self, centers: Floats, widths: Floats) -> Floats:
        with self.explaining_memory(len(centers)):
            return Gaussians(centers, widths).design(self.Z)

    @contextmanager
    def explaining_memory(self, n_centers: int) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise MemoryError(
                f"the design matrix of {len(self.Z):,} rows × {n_centers:,} centres would take "
                f"{8 * len(self.Z) * (n_centers + 1) / 2**30:,.1f} GiB. Lower n_centers, or fit "
                "on a sample of the ranked rows: predict holds no such matrix."
            ) from None


class RBFNetwork(RankingRegressor[RBFModel]):
    """A subclass's `__init__` sets these options."""

    loss: str
    weighting: str
    centers: Any
    width: Any
    solver: str
    tol: float
    max_iter: int | None
    random_state: Any

    def _basis(self, problem: ScaledProblem, n_centers: Any) -> tuple[Floats, Floats]:
        """Centres and widths, in the space of the scaled rows."""
        centers = self._centers(problem, n_centers)
        if self.width is None:
            width = checks.positive(basis.heuristic_width(centers), "width")
            return centers, np.full(len(centers), width)
        widths = checks.positives(self.width, "width")
        if len(widths) not in (1, len(centers)):
            raise ValueError(
                f"width has {len(widths)} values, but there are {len(centers)} centres"
            )
        return centers, np.resize(widths, len(centers))

    def _centers(self, problem: ScaledProblem, n_centers: Any) -> Floats:
        if not isinstance(self.centers, str):
            frames.same_names(
                frames.column_names(self.centers), "centers", problem.table.feature_names
            )
            given = checks.reals(self.centers, "centers", 2)
            if not len(given) or given.shape[1] != len(problem.shift):
                raise ValueError(
                    f"centers has shape {given.shape}, but must have a row for each centre and "
                    f"X's {len(problem.shift)} columns"
                )
            self._check_size(problem, len(given))
            return (given - problem.shift) * problem.factor
        checks.one_of(self.centers, "centers, unless an array,", ("k-center", "k-means"))
        n_centers = min(checks.count(n_centers, "n_centers"), len(problem.Z))
        self._check_size(problem, n_centers)
        if self.centers == "k-center":
            return k_center(problem.Z, n_centers)
        return basis.k_means(problem.Z, n_centers, checks.generator(self.random_state))

    def _check_size(self, problem: ScaledProblem, n_centers: int) -> None:
        """Before any centre is placed, or any design matrix built."""
        if n_centers >= MAX_COLUMNS:
            raise ValueError(f"{n_centers:,} centres are over the limit of {MAX_COLUMNS - 1:,}")
        if self.solver == "active_set":
            method = Method.checked(self.loss, self.solver, self.tol, self.max_iter)
            lists = problem.sources.compiled(self.weighting)
            method.check_size(len(problem.Z), n_centers + 1, lists)
        with problem.explaining_memory(n_centers):
            np.empty((len(problem.Z), n_centers + 1))  # only reserved, so this takes no time

    def _fit_weights(
        self, problem: ScaledProblem, centers: Floats, widths: Floats, **weights: Any
    ) -> None:
        """Solve with this basis, and these values of alpha, rank_weight and margin."""
        Phi: Any = MadeTable(problem.design(centers, widths), "Phi", [])
        self.solution_ = solve(
            Phi,
            problem.labels,
            ranking_of(problem.sources),
            loss=self.loss,
            weighting=self.weighting,
            solver=self.solver,
            tol=self.tol,
            max_iter=self.max_iter,
            **weights,
        )
        coef = problem.y_scale * self.solution_.coef
        self.centers_ = problem.shift + centers / np.where(
            problem.factor > 0, problem.factor, np.inf
        )
        self.widths_, self.n_iter_ = widths, max(1, self.solution_.n_iter)
        self._keep(
            RBFModel(
                feature_names=np.array(problem.table.feature_names, dtype=str),
                shift=problem.shift,
                factor=problem.factor,
                centers=centers,
                widths=widths,
                coef=coef[1:],
                intercept=coef[0] + problem.y_mean,
            ),
            problem.table.y,
            chosen=weights | {"n_centers": len(centers)},
            status=self.solution_.status,
            gap=self.solution_.gap,
        )
