"""What the two RBF estimators share: the scaled problem, its bases, and the final fit."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rankqp import scaling
from rankqp._core.centers import k_center
from rankqp._core.gaussian import Gaussians
from rankqp._core.moments import standardised
from rankqp._core.team import Team
from rankqp._core.termination import Termination
from rankqp.caller import warn_caller
from rankqp.estimators import basis
from rankqp.estimators.base import RankingRegressor, Table
from rankqp.exceptions import NoPairsWarning
from rankqp.inputs import checks, frames
from rankqp.inputs.checks import Floats
from rankqp.inputs.tables import MadeTable
from rankqp.models.rbf import RBFModel, predict_on
from rankqp.ranking import aligned_sources
from rankqp.solvers.designs import read_design
from rankqp.solvers.method import MAX_COLUMNS, Method, Problem, termination_for
from rankqp.solvers.routes import best_fit
from rankqp.solvers.solve import checked_terms, concluded
from rankqp.threads import team_of


class ScaledProblem:
    """The rows that bear on the fit, standardised if asked.

    A row with neither a label nor a pair is dropped, so that it changes nothing.
    """

    def __init__(self, X: Any, y: Any, ranking: Any, sample_weight: Any, scale: bool) -> None:
        table = Table.checked(X, y, ranking=ranking, sample_weight=sample_weight)
        X, (y, self.weight) = table.X, checks.weighted_labels(table.y, sample_weight, "X")
        self.table = table if self.weight is None else table._replace(y=y)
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
            self.weight = None if self.weight is None else self.weight[self.used]
        self.shift, self.factor = scaling.feature_scaling(X)
        self.table.warn_of_outlier(X, self.used, self.shift, self.factor)
        if not scale:
            self.shift, self.factor = np.zeros(X.shape[1]), np.ones(X.shape[1])
        self.y_mean, self.y_scale = scaling.label_scaling(y, self.weight) if scale else (0.0, 1.0)
        self.Z = standardised(X, self.shift, self.factor)
        self.labels = (y - self.y_mean) / self.y_scale

    def design(self, centers: Floats, widths: Floats, team: Team | None = None) -> Floats:
        with self.explaining_memory(len(centers)):
            return Gaussians(centers, widths).design(self.Z, team)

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
    n_jobs: int | None
    random_state: Any

    def predict(self, X: ArrayLike) -> Floats:
        """One prediction for each row of X."""
        with team_of(self.n_jobs) as team:
            return predict_on(team, self._fitted, X)

    def _method(self, max_time: Any = None) -> tuple[Method, Termination]:
        method = Method.named(self.loss, self.solver)
        return method, termination_for(method.solver, self.tol, self.max_iter, max_time)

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
        if (method := Method.named(self.loss, self.solver)).solver.lists_pairs:
            lists = problem.sources.compiled(self.weighting)
            method.check_size(len(problem.Z), n_centers + 1, lists)
        with problem.explaining_memory(n_centers):
            np.empty((len(problem.Z), n_centers + 1))  # only reserved, so this takes no time

    def _fit_weights(
        self,
        problem: ScaledProblem,
        method: Method,
        termination: Termination,
        centers: Floats,
        widths: Floats,
        **weights: Any,
    ) -> None:
        """Solve with this basis, and these values of alpha, rank_weight and margin."""
        terms = checked_terms(weighting=self.weighting, label_weight=problem.weight, **weights)
        lists = problem.sources.compiled(self.weighting)
        with team_of(self.n_jobs) as team:
            Phi, _ = read_design(MadeTable(problem.design(centers, widths, team), "Phi", []))
            linear = Problem(Phi, problem.labels, lists, *terms, team)
            fit = best_fit(method, linear, termination, None)
        self.solution_ = concluded(method, linear, termination, fit)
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
