"""A source's own estimate, in the units of y, through the link.

Transforming both sides (Carroll and Ruppert, 1984) lets the link even out the noise without bending
a relation that is straight.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rankqp.gp.curves import NODES, Curve, node_weights
from rankqp.gp.labels.link import LinkFamily
from rankqp.gp.process.linalg import dot
from rankqp.gp.sources.trend import LatentScore
from rankqp.inputs.checks import Floats

ENDS = np.array([-1.0, 1.0])


class Calibration(NamedTuple):
    """f(z) = link(estimate(z)), standardised over the table. With no estimate it is ±z."""

    estimate: Curve | None  # in standardised y
    sign: int
    typical: Floats  # the latent scores of a sample of the table
    labelled: Floats  # the expected ramps at `LatentScore.both`, less their mean over the table
    covariance: Floats  # of the ramps, over the table

    @classmethod
    def of(
        cls, estimate: Curve, typical: Floats, links: LinkFamily, score: LatentScore
    ) -> Calibration:
        ramps = links.ramps(estimate(typical))
        mean, variance = score.both()
        nodes = estimate(mean[:, None] + np.sqrt(variance)[:, None] * NODES)
        expected = np.einsum("ijk,j", links.ramps(nodes), node_weights(NODES))
        ramps -= (middle := ramps.mean(axis=0))
        return cls(estimate, 1, typical, expected - middle, dot(ramps.T, ramps) / len(ramps))

    @classmethod
    def straight(cls, score: LatentScore, sign: int) -> Calibration:
        return cls(None, sign, np.zeros(0), sign * score.both()[0], np.zeros(0))

    def at(self, slopes: Floats) -> tuple[Floats, Callable[[Floats], Floats | float]]:
        """f(z) and then f(g) at the labels, and what takes a gradient in those to the slopes."""
        if self.estimate is None:
            return self.labelled, lambda _: 0.0
        pull = self.covariance @ slopes
        spread = np.sqrt(slopes @ pull) + 1e-100
        values = dot(self.labelled, slopes) / spread
        return values, lambda by: (by @ self.labelled - (by @ values) * pull / spread) / spread

    def curve(self, link: Curve, tuned: Curve) -> Curve:
        """Through the link, but standardised as it was for the link that was tuned."""
        if self.estimate is None:
            return Curve(ENDS, self.sign * ENDS)
        rising = self.estimate.y[-1] > self.estimate.y[0]
        back = Curve(*(each[:: 1 if rising else -1] for each in self.estimate.inverse()))
        knots = np.unique(np.r_[self.estimate.x, back(link.x)].round(9))
        typical = tuned(self.estimate(self.typical))
        return Curve(
            knots, (link(self.estimate(knots)) - typical.mean()) / (typical.std() + 1e-100)
        )


def in_units_of(
    x: Floats, weight: Floats, estimate: Curve, score: LatentScore, sign: float
) -> Curve:
    """An estimate's unit and offset are not known, so it takes the labels' mean and spread."""
    both = np.array([x, estimate.expected(score.mean, score.variance)])
    means = np.average(both, axis=1, weights=weight)
    spreads = np.sqrt(np.average((both - means[:, None]) ** 2, axis=1, weights=weight))
    slope = sign * max(spreads[0], 1e-3) / np.hypot(spreads[1], 1e-3 * np.ptp(estimate.y))
    return Curve(estimate.x, means[0] + slope * (estimate.y - means[1]))
