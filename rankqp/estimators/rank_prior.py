"""The estimator with nothing to tune."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from rankqp.decisions import batches
from rankqp.estimators.base import RankingRegressor, r_squared, read_labels
from rankqp.gp.fit import RankedTable
from rankqp.gp.labels.likelihood import DISTRUSTED, Labels
from rankqp.gp.mixture import Mixture
from rankqp.gp.posterior import Posterior
from rankqp.gp.priors import Priors
from rankqp.gp.report import Report, report
from rankqp.gp.validation import Validation, validate
from rankqp.inputs import checks, frames
from rankqp.inputs.checks import Floats, Indices
from rankqp.inputs.columns import Columns
from rankqp.inputs.measurements import read_errors, read_items, read_limits
from rankqp.inputs.relation import read_relation
from rankqp.inputs.tables import open_table
from rankqp.models.posterior import PosteriorModel
from rankqp.ranking import Ranking, Sources, aligned_sources


class RankPriorRegressor(RankingRegressor[PosteriorModel]):
    """Gaussian-process regression that learns its shape from a ranking, and its scale from labels.

    The labels also decide how far each source of the ranking is trusted, so a useless one costs
    almost nothing. There is nothing to tune, and no randomness. It needs at least 2 labels.

    Args:
        limits: (low, high) of the target's scale; either may be None. No estimate, interval or
            draw leaves them. Labels may pile up at a limit, and one outside is refused.

    Attributes:
        transduction_: An estimate for each row given to `fit`. Unlike `predict`, it uses the row's
            own place in the ranking as well as its features.
        report_: For each source, by name: its `verdict` ("helps", "no evidence" or "reversed"),
            its `weight` in the fit, its `agreement` with it, and its `judges`' reliabilities. A
            lone source is named "ranking".
    """

    __metadata_request__fit: ClassVar = dict.fromkeys(
        ["ranking", "relation", "error", "item"], True
    )
    __metadata_request__predict: ClassVar = {"scores": True}
    __metadata_request__score: ClassVar = {"relation": True}

    _priors = Priors()  # a benchmark's subclass may replace them
    limits = None  # for a pickle that has none

    def __init__(self, *, limits: tuple[float | None, float | None] | None = None) -> None:
        self.limits = limits

    @checks.ignoring_underflow
    def fit(
        self,
        X: Any,
        y: ArrayLike,
        ranking: Ranking | ArrayLike | None = None,
        *,
        relation: ArrayLike | None = None,
        error: ArrayLike | None = None,
        item: ArrayLike | None = None,
    ) -> RankPriorRegressor:
        """Fit to the rows of X, with y NaN where unmeasured, and a ranking of the same rows.

        X is an array, a sparse matrix, a frame (with text, categories, flags, dates or gaps) or
        None. `relation` has "=", "<", "<=", ">" or ">=" for each row: with ">", y is a lower bound.
        `error` is each label's standard error, or one for all: 0 is exact, and NaN is unknown.
        `item` has an id for each row: rows with the same id are one thing, measured again.

        It warns of a source that looks reversed, of labels that cover only one end of a source,
        and of a label that it distrusts as wild.
        """
        frames.same_row_order(X=X, y=y, ranking=ranking, relation=relation, error=error, item=item)
        table = None if X is None else open_table(X)
        if table is not None:
            table.require_cells()
        targets = read_labels(y, None if table is None else table.n_rows)
        side, errors = read_relation(relation, targets), read_errors(error, targets)
        limits = read_limits(self.limits, targets, side)
        items = read_items(item, targets, (errors == 0) & (side == 0))
        rows, has_remainder = (
            np.flatnonzero(targets == targets),
            error is not None or item is not None,
        )
        given = Labels(np.arange(len(targets)), targets, side, errors, items, has_remainder).take(
            rows
        )
        _check_labels(given)
        labels = given.within(limits)
        sources = Sources(len(targets), {})
        if ranking is not None:
            sources = aligned_sources(ranking, len(targets), "y" if X is None else "X")
        used = ~np.isnan(targets) | sources.is_ranked()
        columns = Columns.of(table, used)
        cells = columns.read(table, len(targets))
        ranked = RankedTable(cells, np.flatnonzero(used), sources, items, self._priors)
        outcome = ranked.fit(labels, limits)
        self.report_: Report = report(ranked, outcome, labels)
        self.transduction_ = Mixture(outcome.view).mean()
        self._ranked, self._labels, self._view = ranked, labels, outcome.view
        self._is_trusted = (given.side == 0) & (outcome.distrust <= DISTRUSTED)
        self._row_names = [frames.row_names(each) for each in (X, y, ranking)]
        verdicts = {name: finding.verdict for name, finding in self.report_.items()}
        grades = dict.fromkeys(sources.lists) | {k: v.grades for k, v in sources.readings.items()}
        model = PosteriorModel.of(columns, grades, outcome.view.predictor)
        self._keep(model, targets, verdicts=verdicts)
        return self

    def posterior(self, X: Any = None, *, scores: Any = None, noise: bool = True) -> Posterior:
        """The joint distribution of y over the rows of X or, with no X or scores, the fitted rows.

        It is of new measurements or, with `noise=False`, of the true values.
        """
        if X is not None or scores is not None:
            return self._fitted.posterior(X, scores=scores, noise=noise)
        check_is_fitted(self)
        return Posterior(Mixture(self._view._replace(noise=checks.flag(noise, "noise"))))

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
        return self.posterior().interval(coverage)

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

    @checks.ignoring_underflow
    def suggest(self, n: int, *, goal: str = "largest", among: ArrayLike | None = None) -> Indices:
        """The row numbers of n unmeasured rows to measure together, the most promising first.

        `goal` is "largest" or "smallest", to find rows with such targets, or "accuracy", to lower
        the error over the whole table. `among` is a mask or row numbers to choose from.
        """
        check_is_fitted(self)
        checks.one_of(goal, "goal", batches.GOALS)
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
        return batches.suggest(self._view, free, free[:0], self._labels.item, n, goal)

    @checks.ignoring_underflow
    def validate(self) -> Validation:
        """Held-out `rmse` and `coverage` for the `fit`, the `labels_alone` and each of `sources`.

        It refits in up to ten folds. A held-out row loses its label, and keeps its place in the
        ranking. Bounds, and labels that the fit distrusts, are never scored.
        """
        check_is_fitted(self)
        limits = self._view.predictor.limits
        return validate(self._ranked, self._labels, self._is_trusted, self._labels.item, limits)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _check_labels(labels: Labels) -> None:
    y, side = labels.y, labels.side
    if len(y) < 2:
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
    if side.any() and not np.ptp(y):
        raise ValueError(
            f"every label and bound is {y[0]:g}, which fixes no scale. Add some other "
            "measured values, or give pass and fail as a ranking"
        )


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
