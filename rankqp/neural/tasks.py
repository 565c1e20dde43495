"""The two things that a network is trained on, as standardised rows and their targets."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rankqp._core.inversions import PairCounts
from rankqp._core.logistic import LogisticLoss
from rankqp._core.loss import Loss
from rankqp._core.network_objective import NetworkObjective
from rankqp._core.units import forward
from rankqp.inputs.cells import Floats, Indices, Mask
from rankqp.losses import gap_loss
from rankqp.ranking import Sources

FEWEST_GROUPS = 10  # for whole groups to be held out, and not rows


@dataclass(frozen=True, eq=False)
class GapTask:
    """Zhang and Cao's: the ranking error within groups, plus alpha · ‖weights‖² / m."""

    Z: Floats
    y: Floats
    group: Indices | None
    gamma: float | None = None  # None is the squared loss

    @property
    def mass(self) -> float:
        """The penalty is alpha · ‖weights‖² over this."""
        return len(self.y)

    @cached_property
    def loss(self) -> Loss:
        return gap_loss(self.y, self.group, self.gamma)

    @property
    def n_telling(self) -> int:
        """The rows that the error rests on."""
        return self.loss.lists.n_entries

    def objective(self, n_hidden: int) -> NetworkObjective:
        return NetworkObjective(self.Z, n_hidden, self.loss, np.full(len(self.y), np.nan), 0)

    def among(self, rows: Mask) -> "GapTask":
        group = None if self.group is None else self.group[rows]
        return replace(self, Z=self.Z[rows], y=self.y[rows], group=group)

    def held_out(self) -> Mask:
        key = row_keys(self.Z)
        if self.group is not None and len(sizes := np.bincount(self.group)) >= FEWEST_GROUPS:
            key = (np.bincount(self.group, key + self.y) / sizes)[self.group]
        return _every_fifth(key)

    def error(self, parameters: Floats, seen: "Task") -> float:
        """Of a network that was trained on other rows."""
        return self.loss.at(forward(self.Z, parameters))[0]


@dataclass(frozen=True, eq=False)
class RankingTask:
    """Qu's: ½ Σ (y − f)² + rank_weight · the logistic pair term + ½ alpha · ‖weights‖².

    It is divided by half of `mass`, which puts it on the scale of a mean square.
    """

    Z: Floats
    y: Floats  # NaN where unmeasured
    sources: Sources
    rank_weight: float
    margin: float

    @property
    def labelled(self) -> Mask:
        return ~np.isnan(self.y)

    @property
    def mass(self) -> float:
        pairs = self.rank_weight * self.sources.compiled("uniform").total_weight
        return 2 * (np.count_nonzero(self.labelled) + pairs) or 1.0

    @property
    def n_telling(self) -> int:
        """Only labels can tell whether the pairs have stretched the scores. With none, a ranked
        row tells about as much as a label once it has four pairs."""
        n_pairs = self.sources.compiled("uniform").n_pairs
        return int(self.labelled.sum() or min(self.sources.is_ranked().sum(), -(-n_pairs // 4)))

    def objective(self, n_hidden: int) -> NetworkObjective:
        loss = LogisticLoss(self.sources.compiled("uniform"), self.margin)
        loss.weight = 2 * self.rank_weight / self.mass
        return NetworkObjective(self.Z, n_hidden, loss, self.y, 2 / self.mass)

    def among(self, rows: Mask) -> "RankingTask":
        return replace(self, Z=self.Z[rows], y=self.y[rows], sources=self.sources.among(rows))

    def held_out(self) -> Mask:
        key, labelled = row_keys(self.Z), self.labelled
        kinds = key[labelled], np.setdiff1d(key, key[labelled])  # a fifth of each
        return np.isin(key, np.concatenate([keys[_every_fifth(keys)] for keys in kinds]))

    def error(self, parameters: Floats, seen: "Task") -> float:
        """The labels' mean squared error, plus the variance that the order leaves unexplained.

        The pair term would reward a network for stretching its scores, so it is the error only if
        there are no labels. If a share q of pairs is out of order, normal scores have a correlation
        of cos(π q).
        """
        if not self.labelled.any():
            return self.objective(parameters.shape[1]).at(parameters)[0]
        f, lists = forward(self.Z, parameters), self.sources.compiled("uniform")
        error = np.nanmean((self.y - f - offset(seen.Z, seen.y, parameters)) ** 2)
        if lists.n_pairs:
            tier = -np.asarray(lists.below, float)
            counts = PairCounts(tier, f[np.asarray(lists.rows)], np.asarray(lists.bounds))
            error += np.sin(np.pi * min(0.5, counts.misordered / lists.n_pairs)) ** 2
        return float(error)


Task = GapTask | RankingTask


def offset(Z: Floats, y: Floats, parameters: Floats) -> float:
    """The labels' mean residual. With no labels, it centres the scores."""
    labelled = ~np.isnan(y)
    if not labelled.any():
        return -forward(Z, parameters).mean()
    return (y[labelled] - forward(Z[labelled], parameters)).mean()


def row_keys(Z: Floats) -> Floats:
    """Places along a generic direction: they ignore the rows' order, and copies share one."""
    varies = Z.any(axis=0)
    direction = np.zeros(Z.shape[1])
    direction[varies] = np.random.default_rng(0).normal(size=np.count_nonzero(varies))
    return np.einsum("ij,j->i", Z, direction)


def _every_fifth(key: Floats) -> Mask:
    return np.unique(key, return_inverse=True)[1] % 5 == 2
