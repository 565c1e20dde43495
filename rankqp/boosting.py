"""The smooth pair losses, as an objective for boosted trees."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rankqp.inputs import checks
from rankqp.inputs.checks import Floats
from rankqp.losses import PAIR_LOSSES, SMOOTH_LOSSES
from rankqp.ranking import Ranking, aligned_sources, as_ranking, sources_of


class BoostingObjective:
    """Gives the gradient and the Hessian's diagonal of `pairwise_loss` to LightGBM or XGBoost.

    Pass it as the objective of `train`, or of their scikit-learn regressors. The labels that those
    hold are ignored, so give zeros. Predictions are scores: map them to y by a line through the
    labelled rows.

    Args:
        ranking: Of the rows that the trees are trained on.
        loss: "logistic" or "listwise". The hinge has no curvature.
        margin, weighting: As for `pairwise_loss`. An NDCG weighting is scaled to the total of the
            uniform one, since the trees' limits on a leaf's weight assume about 1 for each row.
    """

    def __init__(
        self,
        ranking: Ranking | ArrayLike,
        *,
        loss: str = "logistic",
        margin: float = 1.0,
        weighting: str = "uniform",
    ) -> None:
        checks.one_of(loss, "loss, which must have a curvature,", SMOOTH_LOSSES)
        self._ranking, self._loss, self._weighting = as_ranking(ranking), loss, weighting
        self._margin = checks.positive(margin, "margin")
        sources = sources_of(self._ranking)
        uniform, own = (
            PAIR_LOSSES[loss](sources.compiled(each), 1, each, None).total_weight()
            for each in ("uniform", weighting)
        )
        if not own:
            raise ValueError("the ranking has no pairs, so there is nothing to fit")
        self._weight = uniform / own

    def __call__(self, first: Any, second: Any) -> tuple[Floats, Floats]:
        """`train` passes (scores, its data set), and a regressor (labels, scores)."""
        scores = checks.reals(second if isinstance(second, np.ndarray) else first, "scores")
        sources = aligned_sources(self._ranking, len(scores), "the training data")
        lists = sources.compiled(self._weighting)
        loss = PAIR_LOSSES[self._loss](lists, self._margin, self._weighting, None)
        loss.weight = self._weight
        return loss.at(scores, True)[1:]

    def __repr__(self) -> str:
        options = f"loss={self._loss!r}, margin={self._margin}, weighting={self._weighting!r}"
        return f"BoostingObjective({self._ranking!r}, {options})"
