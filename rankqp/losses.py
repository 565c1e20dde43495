"""The compiled losses, by name."""

from collections.abc import Callable

import numpy as np

from rankqp._core.gap_losses import GammaGaps, SquaredGaps
from rankqp._core.hinge import HingeLoss
from rankqp._core.lists import Lists
from rankqp._core.listwise import ListwiseLoss
from rankqp._core.logistic import LogisticLoss
from rankqp._core.loss import Loss
from rankqp._core.sharded import sharded
from rankqp._core.team import Team
from rankqp.inputs.checks import Floats, Indices
from rankqp.ranking import Ranking, sources_of

LossBuilder = Callable[[Lists, float, str, Team | None], Loss]  # with the margin and the weighting


def _hinge(lists: Lists, margin: float, weighting: str, team: Team | None) -> Loss:
    return HingeLoss(lists, margin, team)


def _logistic(lists: Lists, margin: float, weighting: str, team: Team | None) -> Loss:
    return sharded(lambda some, threads: LogisticLoss(some, margin, threads), lists, team)


def _listwise(lists: Lists, margin: float, weighting: str, team: Team | None) -> Loss:
    return sharded(lambda some, _: ListwiseLoss(some, margin, weighting == "uniform"), lists, team)


PAIR_LOSSES: dict[str, LossBuilder] = {
    "hinge": _hinge,
    "logistic": _logistic,
    "listwise": _listwise,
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
