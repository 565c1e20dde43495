"""The estimator with nothing to tune."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from rankqp.decisions import batches, pairs
from rankqp.decisions.importances import Importances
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
from rankqp.inputs.selection import free_and_pending, read_rows
from rankqp.inputs.tables import open_table
from rankqp.models.posterior import PosteriorModel
from rankqp.ranking import Ranking, Sources, aligned_sources, as_ranking


class RankPriorRegressor(RankingRegressor[PosteriorModel]):
    """Gaussian-process regression that learns its shape from a ranking, and its scale from labels.

    The labels also decide how far each source of the ranking is trusted, so a useless one costs
    almost nothing. There is nothing to tune, and no randomness. It needs at least 2 labels, or
    y=None for a ranking alone.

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
    __metadata_request__score: ClassVar = {"relation": True, "scores": True}

    _priors = Priors()  # the benchmarks switch parts of them off

    def __init__(self, *, limits: tuple[float | None, float | None] | None = None) -> None:
        self.limits = limits

    @checks.ignoring_underflow
    def fit(
        self,
        X: Any,
        y: ArrayLike | None,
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

        With y=None it fits the ranking alone. The target is then its latent score, whose true
        values have a mean of 0 and a variance of 1.

        It warns of a source that looks reversed, of labels that cover only one end of a source,
        and of a label that it distrusts as wild.
        """
        frames.same_row_order(X=X, y=y, ranking=ranking, relation=relation, error=error, item=item)
        table = None if X is None else open_table(X)
        if table is not None:
            table.require_cells()
        n_rows = None if table is None else table.n_rows
        if y is None and ranking is not None:
            _refuse_without_labels(limits=self.limits, relation=relation, error=error)
            targets = np.full(len(as_ranking(ranking)) if n_rows is None else n_rows, np.nan)
        else:
            targets = read_labels(y, n_rows)
        side, errors = read_relation(relation, targets), read_errors(error, targets)
        limits = read_limits(self.limits, targets, side)
        items = read_items(item, targets, (errors == 0) & (side == 0))
        labels, has_remainder = None, error is not None or item is not None
        if y is not None:
            labels = Labels(np.arange(len(targets)), targets, side, errors, items, has_remainder)
            labels = _checked(labels.take(~np.isnan(targets))).within(limits)
        sources = Sources(len(targets), {})
        if ranking is not None:
            sources = aligned_sources(ranking, len(targets), "y" if X is None else "X")
        used = ~np.isnan(targets) | sources.is_ranked(or_drawn=True)
        if not used.any():
            raise ValueError(
                "y is None and the ranking compares no rows, so there is nothing to fit"
            )
        columns = Columns.of(table, used)
        cells = columns.read(table, len(targets))
        ranked = RankedTable(cells, np.flatnonzero(used), sources, items, self._priors)
        outcome = ranked.fit(labels, limits)
        self.report_: Report = report(ranked, outcome, labels)
        self.transduction_ = Mixture(outcome.view).mean()
        self._ranked, self._labels, self._view = ranked, labels, outcome.view
        self._measured = np.where(side == 0, targets, np.nan)  # the labels that count as they are
        self._measured[np.flatnonzero(targets == targets)[outcome.distrust > DISTRUSTED]] = np.nan
        self._importances = Importances(outcome.view.predictor, columns, cells, ranked.keys)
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
        view = self._view._replace(noise=checks.flag(noise, "noise"))
        return Posterior(Mixture(view, self._measured if noise else None), None, self._row_names)

    def predict(self, X: Any, *, scores: Any = None, return_std: bool = False) -> Any:
        """The expected target for each row of X, and if asked a new measurement's deviation.

        `scores` are the rows' own scores, as they would have been given to `fit`: an array for a
        lone source, or a mapping or a frame with some of the sources' names. NaN is unscored.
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
        scores: Any = None,
    ) -> float:
        """R² over the rows whose label is neither missing nor, by `relation`, a bound."""
        frames.same_row_order(X=X, y=y, sample_weight=sample_weight, relation=relation)
        return r_squared(self.predict(X, scores=scores), y, sample_weight, relation)

    @checks.ignoring_underflow
    def suggest(
        self,
        n: int,
        *,
        goal: str = "largest",
        among: ArrayLike | None = None,
        pending: ArrayLike | None = None,
        X: Any = None,
        scores: Any = None,
    ) -> Indices:
        """The row numbers of n unmeasured rows to measure together, the most promising first.

        `goal` is "largest" or "smallest", to find rows with such targets, or "accuracy", to lower
        the error over the whole table. They are fitted rows, unless X or `scores` gives new ones.
        `among` and `pending` are masks or row numbers of that table: the rows to choose from, and
        those that are being measured now.
        """
        if X is not None or scores is not None:
            return self._fitted.suggest(
                n, goal=goal, among=among, pending=pending, X=X, scores=scores
            )
        check_is_fitted(self)
        checks.one_of(goal, "goal", batches.GOALS)
        n, is_measured = checks.count(n, "n"), np.zeros(self._view.n_rows, dtype=bool)
        is_measured[[] if self._labels is None else self._labels.rows] = True
        is_free, under_way = free_and_pending(n, among, pending, is_measured, self._row_names)
        taken = self._ranked.item[is_measured]
        return batches.suggest(self._view, np.flatnonzero(is_free), under_way, taken, n, goal)

    @checks.ignoring_underflow
    def suggest_pairs(self, n: int, *, among: ArrayLike | None = None) -> Indices:
        """An [n, 2] array of distinct pairs of fitted rows, whose comparison would most improve
        the order. `among` is a mask or row numbers to choose from."""
        check_is_fitted(self)
        n, rows = checks.count(n, "n"), np.arange(self._view.n_rows)
        if among is not None:
            rows = rows[read_rows(among, "among", len(rows), self._row_names)]
        return pairs.suggest_pairs(
            self._view._replace(noise=False), rows, n, self._ranked.vote_noise
        )

    @checks.ignoring_underflow
    def validate(self, *, groups: ArrayLike | None = None) -> Validation:
        """Held-out `rmse` and `coverage` for the `fit`, the `labels_alone` and each of `sources`.

        It refits in up to ten folds. A held-out row loses its label, and keeps its place in the
        ranking. Rows with the same id in `groups`, or by default in `item`, are held out together.
        Bounds, and labels that the fit distrusts, are never scored.
        """
        check_is_fitted(self)
        if (labels := self._labels) is None:
            raise ValueError("validate holds out labels, but the fit had y=None")
        frames.same_order_as(self._row_names, groups=groups)
        group = None if groups is None else checks.groups_or_singles(groups, self._view.n_rows)
        is_scored, limits = ~np.isnan(self._measured[labels.rows]), self._view.predictor.limits
        return validate(self._ranked, labels, is_scored, group, limits)

    @property
    def feature_importances_(self) -> Floats:
        """For each column of X, its share of the variation in `predict` over the fitted rows."""
        check_is_fitted(self)
        return self._importances.shares.copy()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _refuse_without_labels(**arguments: Any) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise ValueError(f"{name} describes the labels, but y is None")


def _checked(labels: Labels) -> Labels:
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
    return labels
