"""What version 2 makes of a new row's own scores."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rankqp.inputs.checks import Floats
from rankqp.models.frozen.curves import Curve

EXACT = 1e8  # the precision of an estimate, whose value is known and not only its rank
HUGE = np.finfo(float).max  # stands for an infinite score, which a model file cannot hold


class Scores(NamedTuple):
    """Per row: value ~ N(latent score, 1 / precision)."""

    value: Floats
    precision: Floats  # 0 for a row that the source says nothing about


class Scale(NamedTuple):
    """The fitted rows' distinct scores, negated if reversed, and what each was taken to say."""

    sign: float
    grades: tuple[str, ...] | None
    levels: Floats
    value: Floats
    precision: Floats
    is_estimate: bool

    def read(self, given: Floats) -> Scores:
        """An estimate is interpolated or extrapolated. Any other score counts by its rank."""
        scores, rows = Scores(*np.zeros((2, len(given)))), np.flatnonzero(given == given)
        levels = self.sign * given[rows].clip(-HUGE, HUGE)
        if self.is_estimate:
            scores.value[rows] = Curve(self.levels, self.value)(levels)
            scores.precision[rows] = EXACT
        elif len(self.levels):
            below = (np.searchsorted(self.levels, levels, side="right") - 1).clip(min=0)
            above = np.searchsorted(self.levels, levels).clip(max=len(self.levels) - 1)
            scores.value[rows] = (self.value[below] + self.value[above]) / 2
            scores.precision[rows] = np.minimum(self.precision[below], self.precision[above])
        return scores


class Pool(NamedTuple):
    """Several sources as one: a weighted mean of their scores."""

    weights: dict[str, float]  # negative for a source that is read backwards
    factor: float = 1.0  # that gives the mean a variance of 1

    def __call__(self, sources: Mapping[str, Scores], n_rows: int) -> Scores:
        """A row that only light sources have scored is that much less certain."""
        given = {name: sources[name] for name in self.weights if name in sources}
        if len(self.weights) == len(given) == 1:
            return next(iter(given.values()))
        total, weight, present, variance = np.zeros((4, n_rows))
        for name, scores in given.items():
            share = self.weights[name] * (scores.precision / (1 + scores.precision))
            total += share * scores.value
            weight += np.abs(share)
            present += abs(self.weights[name]) * (scores.precision > 0)
            variance += self.weights[name] * share / (1 + scores.precision)
        pooled, rows = Scores(*np.zeros((2, n_rows))), weight > 1e-100
        heaviest = max(map(abs, self.weights.values()), default=0)
        doubt = np.maximum(heaviest / (4 * present[rows]) - 1, 0) ** 2
        pooled.value[rows] = self.factor * total[rows] / weight[rows]
        pooled.precision[rows] = 1 / (self.factor**2 * variance[rows] / weight[rows] ** 2 + doubt)
        return pooled
