"""The estimator with nothing to tune."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from rankqp.estimators.base import RankingRegressor, r_squared, read_labels
from rankqp.gp import acquisition
from rankqp.gp.fit import Problem
from rankqp.gp.likelihoods import Labels
from rankqp.gp.report import Report, report
from rankqp.gp.validation import Validation, validate
from rankqp.inputs import checks, frames
from rankqp.inputs.checks import Floats, Indices
from rankqp.inputs.columns import Columns
from rankqp.inputs.relation import read_relation
from rankqp.inputs.tables import open_table
from rankqp.models.process import ProcessModel
from rankqp.ranking import Ranking, Sources, aligned_sources
from rankqp.threads import one_blas_thread


class RankPriorRegressor(RankingRegressor[ProcessModel]):
    """Gaussian-process regression that learns its shape from a ranking, and its scale from labels.

    The labels also decide how far each source of the ranking is trusted, so a useless one costs
    almost nothing. There are no options and no randomness. It needs at least 2 labels.

    Attributes:
        transduction_: An estimate for each row given to `fit`. Unlike `predict`, it uses the row's
            own place in the ranking as well as its features.
        report_: For each source, by name: its `verdict` ("helps", "no evidence" or "reversed"),
            its `weight` in the fit, its `agreement` with it, and its `judges`' reliabilities. A
            lone source is named "ranking".
    """

    __metadata_request__fit: ClassVar = {"ranking": True, "relation": True}
    __metadata_request__predict: ClassVar = {"scores": True}
    __metadata_request__score: ClassVar = {"relation": True}

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        ranking: Ranking | ArrayLike | None = None,
        *,
        relation: ArrayLike | None = None,
    ) -> RankPriorRegressor:
        """Fit to the rows of X, with y NaN where unmeasured, and a ranking of the same rows.

        X is an array, a sparse matrix, a frame (with text, categories, flags, dates or gaps) or
        None. `relation` has "=", "<", "<=", ">" or ">=" for each row: with ">", y is a lower bound.

        It warns of a source that looks reversed, of labels that cover only one end of a source,
        and of a label that is left out as wild.
        """
        frames.same_row_order(X=X, y=y, ranking=ranking, relation=relation)
        table = None if X is None else open_table(X)
        if table is not None:
            table.require_cells()
        targets = read_labels(y, None if table is None else table.n_rows)
        labels = _checked_labels(targets, relation)
        sources = Sources(len(targets), {})
        if ranking is not None:
            sources = aligned_sources(ranking, len(targets), "y" if X is None else "X")
        used = ~np.isnan(targets) | sources.is_ranked()
        columns = Columns.of(table, used)
        with one_blas_thread():
            problem = Problem(columns.read(table, len(targets)), np.flatnonzero(used), sources)
            fit = problem.fit(labels)
            self.report_: Report = report(problem, fit, labels)
            self.transduction_ = fit.fitted.mean()
        self._problem, self._labels, self._given = problem, labels, fit.fitted
        self._wild = fit.wild
        self._row_names = [frames.row_names(each) for each in (X, y, ranking)]
        verdicts = {name: finding.verdict for name, finding in self.report_.items()}
        self._keep(ProcessModel.of(columns, fit.fitted.predictor), targets, verdicts=verdicts)
        return self

    def predict(self, X: Any, *, scores: Any = None, return_std: bool = False) -> Any:
        """The expected target for each row of X, and if asked a new measurement's deviation.

        `scores` are the rows' own scores, as they would have been given to `fit`: an array for a
        lone source, or a mapping from some of the sources' names to arrays. NaN is unscored.
        """
        return self._fitted.predict(X, scores=scores, return_std=return_std)

    def predict_interval(
        self, X: Any, coverage: float = 0.9, *, scores: Any = None
    ) -> tuple[Floats, Floats]:
        """(low, high): a central interval for a new measurement. `scores` is as for `predict`."""
        return self._fitted.predict_interval(X, coverage, scores=scores)

    def transduction_interval(self, coverage: float = 0.9) -> tuple[Floats, Floats]:
        """(low, high): the same for the rows given to `fit`, around `transduction_`."""
        check_is_fitted(self)
        return self._given.interval(checks.share(coverage, "coverage"))

    def score(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        relation: ArrayLike | None = None,
    ) -> float:
        """R² over the rows whose label is neither missing nor, by `relation`, a bound."""
        frames.same_row_order(X=X, y=y, sample_weight=sample_weight, relation=relation)
        return r_squared(self.predict(X), y, sample_weight, relation)

    def suggest(self, n: int, *, goal: str = "largest", among: ArrayLike | None = None) -> Indices:
        """The row numbers of n unmeasured rows to measure together, the most promising first.

        `goal` is "largest" or "smallest", to find rows with such targets, or "accuracy", to lower
        the error over the whole table. `among` is a mask or row numbers to choose from.
        """
        check_is_fitted(self)
        checks.one_of(goal, "goal", acquisition.GOALS)
        n, allowed = checks.count(n, "n"), _chosen_rows(among, len(self.transduction_))
        if np.asarray(among).dtype == bool and any(
            frames.is_reordered(frames.row_names(among), rows) for rows in self._row_names
        ):
            raise ValueError(
                "among has the fitted table's index in another order. Rows are matched by "
                "position: put it in the order that fit saw"
            )
        free = np.setdiff1d(allowed, self._labels.rows)
        if n > len(free):
            where = "" if among is None else " among those given"
            raise ValueError(f"n is {n}, but only {len(free)} rows are unmeasured{where}")
        with one_blas_thread():
            return acquisition.suggest(self._given, free, n, goal)

    def validate(self) -> Validation:
        """Held-out `rmse` and `coverage` for the `fit`, the `labels_alone` and each of `sources`.

        It refits in up to ten folds. A held-out row loses its label, and keeps its place in the
        ranking. Bounds, and labels left out as wild, are never scored.
        """
        check_is_fitted(self)
        with one_blas_thread():
            return validate(
                self._problem, self._labels.take(~np.isin(self._labels.rows, self._wild))
            )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _checked_labels(y: Floats, relation: Any) -> Labels:
    rows = np.flatnonzero(~np.isnan(y))
    side = read_relation(relation, y)[rows]
    if len(rows) < 2:
        raise ValueError(
            "a ranking fixes neither the level nor the scale of y, so at least 2 labels are "
            "needed, and 10 or more are advisable; y has 1 sample with a label"
        )
    if abs(side.sum(dtype=int)) == len(side):
        kind, where = ("lower", "above") if side[0] > 0 else ("upper", "below")
        raise ValueError(
            f"every label is a {kind} bound, so the targets could lie any distance {where} them. "
            "Add some measured values"
        )
    if side.any() and not np.ptp(y[rows]):
        raise ValueError(
            f"every label and bound is {y[rows[0]]:g}, which fixes no scale. Add some other "
            "measured values, or give pass and fail as a ranking"
        )
    checks.within_memory(
        32 * len(side) * int(np.count_nonzero(side)),
        f"inferring {np.count_nonzero(side):,} bounds among {len(side):,} labels",
        "Keep the labels of a random sample of the rows.",
    )
    return Labels(rows, y[rows], side)


def _chosen_rows(among: Any, n_rows: int) -> Indices:
    if among is None:
        return np.arange(n_rows)
    chosen = np.asarray(sorted(among) if isinstance(among, set | frozenset) else among)
    if chosen.ndim == 1 and chosen.dtype == bool:
        checks.same_length("among", len(chosen), "y", n_rows)
        return np.flatnonzero(chosen)
    if chosen.ndim != 1 or (chosen.size and chosen.dtype.kind not in "iu"):
        raise ValueError(
            f"among must be a mask or row numbers, not {chosen.dtype} of shape {chosen.shape}"
        )
    if len(chosen) == n_rows > 2 and np.isin(chosen, (0, 1)).all():
        raise ValueError("among has a 0 or 1 for each row: if it is a mask, make its dtype bool")
    if (outside := chosen[(chosen < 0) | (chosen >= n_rows)]).size:
        raise ValueError(
            f"among has {outside[0]}, which is not a row number from 0 to {n_rows - 1}"
        )
    return chosen.astype(np.int64)
