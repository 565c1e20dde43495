"""The compiled losses, by name."""

from collections.abc import Callable

import numpy as np

from rankqp._core.gap_losses import GammaGaps, SquaredGaps
from rankqp._core.hinge import HingeLoss
from rankqp._core.lists import Lists
from rankqp._core.listwise import ListwiseLoss
from rankqp._core.logistic import LogisticLoss
from rankqp._core.loss import Loss
from rankqp.inputs.checks import Floats, Indices
from rankqp.ranking import Ranking, sources_of

# Each is made from the lists, the margin and the weighting.
PAIR_LOSSES: dict[str, Callable[[Lists, float, str], Loss]] = {
    "hinge": lambda lists, margin, _: HingeLoss(lists, margin),
    "logistic": lambda lists, margin, _: LogisticLoss(lists, margin),
    "listwise": lambda lists, margin, weighting: ListwiseLoss(
        lists, margin, weighting == "uniform"
    ),
}
SMOOTH_LOSSES = ("logistic", "listwise")


def gap_loss(y: Floats, group: Indices | None, gamma: float | None = None) -> Loss:
    """Zhang and Cao's squared or γ error: a mean over all pairs within groups, to which those
    with equal y add nothing."""
    (tiers,) = sources_of(Ranking.from_scores(y, group=group)).lists.values()
    lists = Lists(tiers.rows, tiers.below, tiers.bounds, np.ones(len(tiers.rows)))
    listed = y[tiers.rows]
    loss = SquaredGaps(lists, listed) if gamma is None else GammaGaps(lists, listed, gamma)
    sizes = np.array([len(y)]) if group is None else np.bincount(group)
    loss.weight = 1 / max(1, int(np.sum(sizes * (sizes - 1) // 2)))
    return loss
