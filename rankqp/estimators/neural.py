"""Zhang and Cao's neural ranker."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from rankqp import scaling
from rankqp._core.moments import standardised
from rankqp.caller import warn_caller
from rankqp.estimators.base import Estimator, Table, balanced_rank_weight
from rankqp.exceptions import NoPairsWarning, StillImprovingWarning
from rankqp.inputs import checks, frames
from rankqp.inputs.checks import Floats, Indices
from rankqp.metrics import ranking_error
from rankqp.models.neural import NeuralModel
from rankqp.neural.tasks import GapTask, RankingTask, Task, offset, row_keys
from rankqp.neural.training import FALLBACK_ALPHA, Trained, choose_alpha, random_parameters, train
from rankqp.ranking import Ranking, Sources, aligned_sources


class NeuralRanker(RegressorMixin, Estimator[NeuralModel]):
    """One hidden layer of logistic units, trained on all pairs at once.

    Given labels alone, it minimises `metrics.ranking_error` + alpha · ‖weights‖² / m. Given a
    `ranking`, it minimises the objective of `solve` with the logistic loss. X and y are
    standardised. Neither problem is convex, so the result is a local minimum.

    Args:
        n_hidden: The number of units.
        loss: "squared", whose scores also estimate y; or "gamma", which starts from that fit.
            Its scores are for ordering only, and spread wider than y.
        gamma: With loss="gamma", a pair costs nothing once its lead is gamma times its gap in y.
        alpha: The weight penalty. None chooses it on a held-out fifth of the rows, or of ten or
            more groups. With under about 50 labels, or too few pairs if y is None, it is 0.3.
        rank_weight, margin: With a `ranking`, as in `RBFRankRegressor`.
        tol: Stop when 20 iterations lower the objective by less than this share of it.
        max_iter: Reaching this many iterations gives a StillImprovingWarning.
        random_state: Seeds the first weights.

    Attributes:
        alpha_: The penalty that was used.
        objective_: The penalised error that was reached.
        n_iter_: The iterations that the last descent took.
    """

    __metadata_request__fit: ClassVar = {"group": True, "ranking": True}
    # Pipeline.score always routes a sample_weight, even if it is None, to a step that must know it.
    __metadata_request__score: ClassVar = {"group": True, "sample_weight": None}

    def __init__(
        self,
        *,
        n_hidden: int = 32,
        loss: str = "squared",
        gamma: float = 1.0,
        alpha: float | None = None,
        rank_weight: float | None = None,
        margin: float = 0.5,
        tol: float = 1e-3,
        max_iter: int = 5000,
        random_state: Any = 0,
    ) -> None:
        self.n_hidden = n_hidden
        self.loss = loss
        self.gamma = gamma
        self.alpha = alpha
        self.rank_weight = rank_weight
        self.margin = margin
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        group: ArrayLike | None = None,
        *,
        ranking: Ranking | ArrayLike | None = None,
    ) -> NeuralRanker:
        """Fit to the rows that have a label, which are compared only within their `group`.

        With a `ranking`, fit to it as well, or with y=None to it alone.
        """
        checks.one_of(self.loss, "loss", ("squared", "gamma"))
        if isinstance(group, Ranking):
            raise TypeError("the third argument is group: pass a Ranking as ranking=")
        table = Table.checked(X, y, may_lack_y=ranking is not None, group=group, ranking=ranking)
        used, number, sources = ~np.isnan(table.y), None, None
        if ranking is not None:
            sources = self._sources(ranking, table, group)
            used |= sources.is_ranked()
        elif group is not None:
            number = checks.group_numbers(group, used, "X")
        X = table.X[used]
        shift, factor = scaling.feature_scaling(X)
        table.warn_of_outlier(X, used, shift, factor)
        standing = number if sources is None else _wins(sources)[used]
        order = _canonical_order(standardised(X, shift, factor), table.y[used], standing)
        rows = np.flatnonzero(used)[order]
        X, y = table.X[rows], table.y[rows]
        shift, factor = scaling.feature_scaling(X)  # again, so that its rounding follows that order
        y_mean, y_scale = scaling.label_scaling(y) if (y == y).any() else (0.0, 1.0)
        Z, labels = standardised(X, shift, factor), (y - y_mean) / y_scale
        if sources is None:
            trained = self._train(GapTask(Z, labels, None if number is None else number[order]))
        else:
            trained = self._train(self._ranking_task(Z, labels, sources.among(rows)))
        if not trained.converged:
            message = f"NeuralRanker was still improving after {trained.n_iter} iterations"
            warn_caller(f"{message}. Raise max_iter, tol or alpha.", StillImprovingWarning)
        self.alpha_, self.objective_, self.n_iter_ = (
            trained.alpha,
            trained.objective,
            trained.n_iter,
        )
        self._keep(
            NeuralModel(
                feature_names=np.array(table.feature_names),
                shift=shift,
                factor=factor,
                weights=trained.parameters[:-2],
                bias=trained.parameters[-2],
                coef=y_scale * trained.parameters[-1],
                intercept=np.array(y_mean + y_scale * offset(Z, labels, trained.parameters)),
            ),
            table.y,
            chosen={"alpha": trained.alpha},
            status="converged" if trained.converged else "max_iter",
        )
        return self

    def _sources(self, ranking: Any, table: Table, group: Any) -> Sources:
        if group is not None:
            raise ValueError(
                "group cannot be given beside a ranking: pass it to Ranking.from_scores instead"
            )
        if self.loss == "gamma":
            raise ValueError('loss="gamma" needs gaps in y, so it cannot be given beside a ranking')
        sources = aligned_sources(ranking, len(table.y), "X")
        has_pairs = sources.is_ranked().any()
        if np.isnan(table.y).all() and (not has_pairs or self.rank_weight == 0):
            raise ValueError("y is None and no pair has any weight, so there is nothing to fit")
        if not has_pairs:
            warn_caller(
                "the ranking has no pairs, so the fit uses the labels alone", NoPairsWarning
            )
        return sources

    def _ranking_task(self, Z: Floats, labels: Floats, sources: Sources) -> RankingTask:
        if self.rank_weight is None:
            n_labels = int(np.count_nonzero(labels == labels))
            rank_weight = balanced_rank_weight(n_labels, sources.compiled("uniform").total_weight)
        else:
            rank_weight = checks.positive(self.rank_weight, "rank_weight", or_zero=True)
        return RankingTask(Z, labels, sources, rank_weight, checks.positive(self.margin, "margin"))

    def _train(self, task: Task) -> Trained:
        n_hidden, (n_rows, n_columns) = checks.count(self.n_hidden, "n_hidden"), task.Z.shape
        gamma, tol = checks.positive(self.gamma, "gamma"), checks.positive(self.tol, "tol")
        alpha = None if self.alpha is None else checks.positive(self.alpha, "alpha", or_zero=True)
        max_iter = checks.count(self.max_iter, "max_iter")
        checks.within_memory(
            8 * n_hidden * (n_rows + 70 * (n_columns + 2)),  # L-BFGS keeps about 70 vectors
            f"training {n_hidden:,} units on {n_rows:,} rows",
            "Lower n_hidden.",
        )
        start = random_parameters(task.Z, n_hidden, checks.generator(self.random_state))
        if not task.n_telling:
            warn_caller(
                "no group has two rows with different labels, so there is nothing to rank and the "
                "fit is constant",
                NoPairsWarning,
            )
            return Trained(0 * start, FALLBACK_ALPHA if alpha is None else alpha, 0.0, 0, True)
        if alpha is None:
            alpha, start = choose_alpha(task, start, tol, max_iter)
        if isinstance(task, GapTask) and self.loss == "gamma":
            # The γ loss is flat for every inverted pair, so it needs a start that inverts few.
            start = train(task, alpha, start, 10 * tol, max_iter).parameters
            start[-1] *= gamma
            task = replace(task, gamma=gamma)
        return train(task, alpha, start, tol, max_iter)

    def score(self, X: ArrayLike, y: ArrayLike, group: ArrayLike | None = None) -> float:
        """1 − the zero-one ranking error, over the rows that have a label."""
        frames.same_row_order(X=X, y=y, group=group)
        scores = self.predict(X)
        y = checks.labels(y, len(scores), "X")
        known = ~np.isnan(y)
        number = None if group is None else checks.group_numbers(group, known, "X")
        return 1 - ranking_error(y[known], scores[known], group=number)


def _wins(sources: Sources) -> Floats:
    """Per row: the number of pairs in which it is the upper."""
    wins = [np.bincount(each.rows, each.n_below, sources.n_rows) for each in sources.lists.values()]
    return np.sum(wins, axis=0)


def _canonical_order(Z: Floats, y: Floats, standing: Floats | Indices | None) -> Indices:
    """Descent magnifies rounding, which the order of the rows would change."""
    key = row_keys(Z)
    return np.lexsort((key, y) if standing is None else (standing, key, y))
