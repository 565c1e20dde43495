"""What a source says about each row, and how to read the same from a new row's own score."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from rankqp.gp.curves import Curve, evenly_spaced
from rankqp.gp.process.scaling import Warps, normalising_warps
from rankqp.inputs.checks import Floats, Indices
from rankqp.ranking.sources import Reading

EXACT = 1e8  # the precision of an estimate, whose value is known and not only its rank
HUGE = np.finfo(float).max  # stands for an infinite score, which a model file cannot hold
ESTIMATE_KNOTS = 257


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


class Scale(NamedTuple):
    """The fitted rows' distinct scores, negated if reversed, and what each was taken to say."""

    sign: float
    levels: Floats
    value: Floats
    precision: Floats
    is_estimate: bool

    @classmethod
    def of(cls, reading: Reading, scores: Scores, bend: float) -> Scale:
        """Skewed estimates are drawn in as a column is, so that a trend can reach into the tail."""
        sign, rows = -1.0 if reading.reverse else 1.0, np.flatnonzero(scores.precision)
        given = sign * reading.values[rows].clip(-HUGE, HUGE)
        levels, first = np.unique(given, return_index=True)
        if not (reading.is_estimate and (warps := normalising_warps(given, bend))):
            return cls(sign, levels, *scores.take(rows[first])[:2], False)
        latent = Warps(*np.array(warps[-1]))(given)
        latent, distinct = np.unique((latent - latent.mean())[first] / latent.std(), True)
        knots = evenly_spaced(latent, ESTIMATE_KNOTS)
        return cls(sign, levels[distinct][knots], latent[knots], np.full(len(knots), EXACT), True)

    def read(self, given: Floats) -> Scores:
        """An estimate is interpolated or extrapolated. Any other score counts by its rank."""
        scores, rows = Scores.none(len(given)), np.flatnonzero(given == given)
        levels = self.sign * given[rows].clip(-HUGE, HUGE)
        if self.is_estimate:
            scores.value[rows] = Curve(self.levels, self.value)(levels)
            scores.precision[rows] = self.precision[0]
        elif len(self.levels):
            below = (np.searchsorted(self.levels, levels, side="right") - 1).clip(min=0)
            above = np.searchsorted(self.levels, levels).clip(max=len(self.levels) - 1)
            scores.value[rows] = (self.value[below] + self.value[above]) / 2
            scores.precision[rows] = np.minimum(self.precision[below], self.precision[above])
        return scores
