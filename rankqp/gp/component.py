"""One component of the posterior: Student's t on a latent scale, and through a curve to y."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from rankqp.gp.curves import NODES, Curve, node_weights
from rankqp.gp.process.linalg import dot, squared_norms
from rankqp.gp.process.points import Points
from rankqp.gp.process.regression import Basis
from rankqp.gp.sources.index import Index
from rankqp.gp.sources.pooling import Pool
from rankqp.gp.sources.scores import Scores
from rankqp.gp.sources.trend import Trend
from rankqp.inputs.checks import Floats, Indices

NORMAL = 1e6  # degrees of freedom
STEPS = np.linspace(-2, 2, 5)  # latent scores at which the index may bend


class Latent(NamedTuple):
    """Some rows' latent values: mean + t · (factor @ w + √own · e + √noise · e′).

    w, e and e′ are standard normal, and the rows of an item share e. t is common to all the rows.
    """

    mean: Floats
    factor: Floats
    own: Floats
    noise: Floats

    def scale(self) -> Floats:
        return np.sqrt(squared_norms(self.factor) + self.own + self.noise)


class Remainders(NamedTuple):
    """What their own labels add to the latent values of the measured items."""

    item: Indices  # in increasing order
    mean: Floats
    factor: Floats
    variance: Floats
    left: Floats  # the share of the item's prior variance that this is
    bias: Floats  # of a new measurement, so that a curved link cannot move a precise label


class Component(NamedTuple):
    pool: Pool
    trend: Trend
    calibration: Curve
    steps: Floats
    basis: Basis
    coef: Floats  # of the index's terms, and then the basis's features
    factor: Floats
    remainder: Floats  # a variance, and the share of the latent score's that joins it
    noise: Floats  # the same, for the part of a measurement's error that was not known
    inverse_link: Curve
    extrapolation: float  # the relative error of the link's slope past the labels
    remoteness: float  # the latent deviation of a row that lies far outside the fitted ones
    dof: float
    revealed: float  # 1 if the factor is the trend's own error, which a row's score reveals; or 0
    nodes: Floats = NODES

    @classmethod
    def of_scores(cls, index: Index) -> Component:
        """With no labels, the target is the latent score z itself.

        What the scores lack of a variance of 1 is doubt: an exact order hides their spacing, and
        sources may cancel each other.
        """
        scored = index.scores.take(index.scores.precision > 0)
        lacking = np.sum(scored.gain - scored.mean**2)
        trend, rank = index.trend, len(index.whitening)
        factor = np.zeros((4 + rank, 4 + rank))
        factor[np.r_[0, 4 : 4 + rank], :rank] = index.factor
        line = Curve(np.arange(-2.0, 2), np.arange(-2.0, 2))
        return cls(
            index.pool,
            trend._replace(error=0.0),
            line,
            np.zeros(0),
            Basis(trend.kernel, trend.centres, index.whitening),
            np.r_[0, 0, 0, 1, np.zeros(rank)],
            factor,
            remainder=np.array([max(lacking, 1e-6) / max(len(scored.value), 1), 1.0]),
            noise=np.zeros(2),
            inverse_link=line,
            extrapolation=0.0,
            remoteness=0.0,
            dof=NORMAL,
            revealed=1.0,
        )

    def latent(self, points: Points, scores: Scores, *, are_new: bool) -> Latent:
        score = self.trend.read(points, scores, are_new=are_new)
        features, missed = self.basis(points)
        calibrated = self.calibration.expected(*score.both(), self.nodes)
        features = np.hstack([index_terms(score.mean, calibrated, self.steps), features])
        mean = dot(features, self.coef)
        beyond = mean - mean.clip(*self.inverse_link.x[[1, -2]])
        own, noise = (a + b * score.variance for a, b in (self.remainder, self.noise))
        factor = np.c_[dot(features, self.factor), self.extrapolation * beyond]
        left = 1 - self.revealed * score.gain
        return Latent(mean, left[:, None] * factor, own + left**2 * missed, noise)

    def student_nodes(self) -> Floats:
        return stdtrit(self.dof, ndtr(self.nodes))

    def cdf(self, value: Floats, location: Floats, scale: Floats, error: Floats) -> Floats:
        """Of y plus a normal error. The quadrature is over the narrower of the two."""
        link, weights = self.inverse_link.inverse(), node_weights(self.nodes)
        if not error.any():
            return stdtr(self.dof, (link(value) - location) / scale)
        images = self.inverse_link(location[:, None] + scale[:, None] * self.student_nodes())
        found = dot(ndtr((value[:, None] - images) / error[:, None]), weights)
        wide = self.inverse_link(location + scale) - self.inverse_link(location - scale) > 2 * error
        latent = link(value[wide, None] - error[wide, None] * self.nodes) - location[wide, None]
        found[wide] = dot(stdtr(self.dof, latent / scale[wide, None]), weights)
        return found


def index_terms(z: Floats, calibrated: Floats, steps: Floats) -> Floats:
    """1, f(z), f(g), z and the steps. `calibrated` is the second and third, end to end."""
    return np.column_stack(
        [np.ones(len(z)), *calibrated.reshape(2, -1), z, np.tanh(z[:, None] - steps)]
    )
