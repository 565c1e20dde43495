"""The estimator with nothing to tune."""

from __future__ import annotations

from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from rankqp.estimators.base import RankingRegressor, Table
from rankqp.inputs.checks import Floats
from rankqp.models.mixture import MixtureModel
from rankqp.prior import fit_prior
from rankqp.prior.report import Report
from rankqp.ranking import Ranking, aligned_sources


class RankPriorRegressor(RankingRegressor[MixtureModel]):
    """Gaussian-process regression that learns its shape from a ranking, and its scale from labels.

    The labels also decide how far each source of the ranking is trusted, so a useless one costs
    almost nothing. There are no options and no randomness. It needs at least 2 labels.

    Attributes:
        transduction_: An estimate for each row given to `fit`. Unlike `predict`, it uses the row's
            own place in the ranking as well as its features.
        report_: For each source, by name: its `verdict` ("helps", "no evidence" or "reversed"),
            its `weight` in the fit and its `agreement` with it. A lone source is named "ranking".
    """

    def fit(
        self, X: ArrayLike, y: ArrayLike, ranking: Ranking | ArrayLike | None = None
    ) -> RankPriorRegressor:
        """Fit to the rows of X, with y NaN where unmeasured, and a ranking of the same rows.

        It warns if a source looks reversed, or if the labels cover only one end of it.
        """
        table = Table.checked(X, y, ranking=ranking)
        aligned = aligned_sources(ranking, len(table.X), "X")
        fit = fit_prior(table.X, table.y, aligned, table.feature_names)
        self._keep(fit.model, table.y)
        self._transduction = fit.transduction
        self.transduction_ = fit.transduction.estimates()
        self.report_ = Report({}) if ranking is None else fit.report
        return self

    def predict_interval(self, X: ArrayLike, coverage: float = 0.9) -> tuple[Floats, Floats]:
        """(low, high): a central interval for a new measurement of each row of X."""
        return self._fitted.predict_interval(X, coverage)

    def transduction_interval(self, coverage: float = 0.9) -> tuple[Floats, Floats]:
        """(low, high): the same for the rows given to `fit`, around `transduction_`."""
        check_is_fitted(self)
        return self._transduction.interval(coverage)
