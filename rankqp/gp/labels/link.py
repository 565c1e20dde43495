"""The link from y to the latent scale, as in a warped process (Snelson and others, 2004).

It is piecewise linear between some of the labels. Its log slope has three parts: skewness and
kurtosis, as functions of their normal scores, and the link that makes them normal. The coefficients
have heavy tails, so it is nearly straight unless the labels insist.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from rankqp.gp.curves import Curve, evenly_spaced
from rankqp.gp.labels.likelihood import Labels
from rankqp.gp.priors import Priors
from rankqp.inputs.checks import Floats

MOST_PIECES = 24
NEAR_TIE = 1e-9  # in standard deviations: closer labels share a knot
FARTHEST = 1e40  # likewise: no square of a label may overflow
SCALE_SPREAD = 5.0  # of the logarithm of the link's scale, which the labels alone fix


class LinkFamily(NamedTuple):
    middle: float
    unit: float
    knots: Floats  # standardised
    design: Floats  # [piece, deviate], for the log slopes. The first and last pieces are endless

    @classmethod
    def of(cls, labels: Labels, priors: Priors) -> LinkFamily:
        """A bound is no knot. One that lies beyond the median takes a rank at that end."""
        measured = labels.y[labels.side == 0]
        y = np.sort(measured if len(np.unique(measured)) > 1 else labels.y)
        middle = float(np.median(y))
        gaps = np.abs(y - middle)[np.abs(y - middle) > 1e-200]
        typical = 1.48 * np.median(gaps) if len(gaps) else 1.0
        unit = max(typical, np.ptp(np.quantile(y, [0.15, 0.85], method="nearest")) / 2.07)
        x = ((y - middle) / unit).clip(-FARTHEST, FARTHEST)
        first = np.flatnonzero(np.diff(x, prepend=-np.inf) > NEAR_TIE * np.maximum(np.abs(x), 1))
        outer = labels.side[labels.side * (labels.y - middle) >= 0] * (len(y) == len(measured))
        ranks = (first + np.r_[first[1:], len(y)]) / 2 + np.sum(outer < 0)
        scores = ndtri(ranks / (len(y) + np.count_nonzero(outer)))
        kept = evenly_spaced(scores, min(4 + int(len(y) ** 0.5), MOST_PIECES))
        if len(kept) < 2:
            return cls(middle, unit, np.arange(2.0), np.full((3, 1), SCALE_SPREAD))
        knots = x[first[kept]]
        return cls(middle, unit, knots, _design(knots, scores[kept], np.diff(ranks[kept]), priors))

    def standardised(self, y: Floats) -> Floats:
        return ((y - self.middle) / self.unit).clip(-FARTHEST, FARTHEST)

    def ramps(self, x: Floats) -> Floats:
        """[value, piece]: ramps @ slopes is the link, which is 0 at the median."""
        low, high = np.r_[-np.inf, self.knots], np.r_[self.knots, np.inf]
        return x[..., None].clip(low, high) - np.clip(0, low, high)

    def pieces(self, x: Floats, error: Floats) -> Floats:
        """[value, piece]: each piece's share of x ± error, over which the log slope is averaged."""
        reach = np.maximum(error, NEAR_TIE / 4 * np.maximum(np.abs(x), 1))
        spans = self.ramps(x + reach) - self.ramps(x - reach)
        return spans / spans.sum(axis=1, keepdims=True)

    def curve(self, slopes: Floats, caution: Floats | float) -> Curve:
        """From standardised y. Few labels fix an end's slope, and a flat one would send
        predictions far off, so past the labels it is drawn up towards the mean slope."""
        values, span = self.ramps(self.knots) @ slopes, np.ptp(self.knots)
        rises = slopes[[0, -1]] * span
        rises *= np.maximum(np.ptp(values) / rises, 1) ** caution
        ends = self.knots[[0, -1]] + [-span, span], values[[0, -1]] + rises * [-1, 1]
        return Curve(
            *(np.r_[a, mid, b] for mid, (a, b) in zip((self.knots, values), ends, strict=True))
        )


def _design(knots: Floats, scores: Floats, counts: Floats, priors: Priors) -> Floats:
    """`counts` are the labels in each piece."""
    middles, gaps = (scores[1:] + scores[:-1]) / 2, np.diff(knots)
    # The link that makes the labels normal. A piece with few of them is narrow by chance as often
    # as not, and one far label is no reason to bend, so these lean on their neighbours.
    beside = np.pad(gaps, 1, "reflect")
    beside = np.minimum(beside[:-2], beside[2:])
    gaps[[0, -1]] = np.minimum(gaps, 2 * beside)[[0, -1]]
    normalising = np.log(np.diff(scores) / (gaps + beside / counts)).clip(-5, 3)
    normalising -= np.median(normalising)
    local = priors.ranks * np.pad(normalising, 1, "edge")
    u = np.r_[scores[0], middles, scores[-1]]
    shapes = priors.skew * u, priors.kurtosis * 2 * (np.hypot(1, u) - np.sqrt(2))
    return np.column_stack([np.full(len(u), SCALE_SPREAD), *shapes, local])
