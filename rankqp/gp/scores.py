"""What a source says about each row, and how to read the same from a new row's own score."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from rankqp.gp.curves import Curve, evenly_spaced
from rankqp.gp.points import Points, robust_spread
from rankqp.inputs.checks import Floats, Indices
from rankqp.ranking.sources import Reading

EXACT = 1e8  # the precision of an estimate, whose value is known and not only its rank
HUGE = np.finfo(float).max  # stands for an infinite score, which a model file cannot hold
ESTIMATE_KNOTS = 257
LONGEST_TAIL = 10.0  # in standard deviations


class Scores(NamedTuple):
    """Per row: value ~ N(latent score, 1 / precision). Values compare only within a group."""

    value: Floats
    precision: Floats  # 0 for a row that the source says nothing about
    group: Indices

    @classmethod
    def from_posterior(cls, mean: Floats, variance: Floats, group: Indices) -> Scores:
        """Divides out the standard normal prior."""
        gain = np.where(variance < 1 - 1e-6, 1 - variance, 0)
        value = np.divide(mean, gain, out=np.zeros(len(mean)), where=gain > 0)
        return cls(value, gain / variance, group)

    @classmethod
    def none(cls, n_rows: int) -> Scores:
        return cls(np.zeros(n_rows), np.zeros(n_rows), np.zeros(n_rows, dtype=np.int64))

    @property
    def gain(self) -> Floats:
        """The share of the latent score's variance that the value explains."""
        return self.precision / (1 + self.precision)

    @property
    def mean(self) -> Floats:
        """The posterior mean of the latent score."""
        return self.value * self.gain

    def centred(self, values: Floats, weight: Floats) -> Floats:
        """[row, column] values, less their weighted means within the groups."""
        member = csr_array((weight, (self.group, np.arange(len(weight)))))
        means = (member @ values) / member.sum(axis=1).clip(min=1e-300)[:, None]
        return values - means[self.group]

    def take(self, rows: Any) -> Scores:
        return Scores(self.value[rows], self.precision[rows], self.group[rows])


def spread_over(points: Points, sources: Iterable[Scores], size: int) -> Indices:
    """A sample of the rows, in which the scores tell equal points apart."""
    return points.sample(size, sum(scores.value for scores in sources))


class Scale(NamedTuple):
    """The fitted rows' distinct scores, negated if reversed, and what each was taken to say."""

    sign: float
    grades: tuple[str, ...] | None
    levels: Floats
    value: Floats
    precision: Floats
    is_estimate: bool

    @classmethod
    def of(cls, reading: Reading, scores: Scores) -> Scale:
        sign, rows = -1.0 if reading.reverse else 1.0, np.flatnonzero(scores.precision)
        levels, first = np.unique(sign * reading.values[rows].clip(-HUGE, HUGE), return_index=True)
        seen = scores.take(rows[first])
        if not reading.is_estimate or len(levels) < 2:
            return cls(sign, reading.grades, levels, seen.value, seen.precision, False)
        normal = seen.mean
        knots = evenly_spaced(normal, ESTIMATE_KNOTS)
        # As for a column, half of the spacing is kept, so that the trend reaches into a long tail.
        given = sign * reading.values[rows]
        spacing = (levels - np.median(given)) / (robust_spread(np.sort(given)) or 1.0)
        latent = normal + LONGEST_TAIL * np.tanh(spacing / LONGEST_TAIL)
        latent /= latent[np.searchsorted(levels, given)].std()
        curve = Curve(latent[knots], levels[knots]).with_secant_ends(1.0)
        return cls(sign, reading.grades, curve.y, curve.x, np.full(len(curve.x), EXACT), True)

    def read(self, given: Floats) -> Scores:
        """An estimate is interpolated or extrapolated. Any other score counts by its rank."""
        scores, rows = Scores.none(len(given)), np.flatnonzero(given == given)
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
