"""A source's trend: its latent score is z = g(x) + r, a Gaussian process plus a residual.

No label is used here: the source has far more rows to learn from.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rankqp.gp.priors import Priors
from rankqp.gp.process.kernel import Kernel
from rankqp.gp.process.linalg import dot, inner
from rankqp.gp.process.points import Points, blocks, even_sample, originals
from rankqp.gp.process.regression import Basis, regress
from rankqp.gp.process.tuning import Space, gaussian_cost, most_probable
from rankqp.gp.sources.scores import Scores
from rankqp.inputs.checks import Floats

MAX_CENTRES = 512  # time grows as its square
MAX_ROWS = 20_000  # by then the centres limit the error
CALLS = 20
GROUP_VARIANCE = 4.0  # of a list's offset: vague, for scores of unit variance
NEGLIGIBLE = 0.003  # of the residual's variance


class LatentScore(NamedTuple):
    """What a source and its trend say of some rows."""

    trend: Floats  # g
    mean: Floats  # of z
    variance: Floats
    gain: Floats  # the share of r that the row's own score reveals
    spread: Floats  # the variance of z about g

    def both(self) -> tuple[Floats, Floats]:
        """The means and the variances of z, and then of a typical z for the row's features."""
        return np.r_[self.mean, self.trend], np.r_[self.variance, self.spread]


class Trend(NamedTuple):
    kernel: Kernel
    centres: Points
    coef: Floats
    offset: float
    residual: float  # the variance of r
    error: float  # that of g about its mean, at a typical row
    leverage: float  # how much of its own r a fitted row's g takes up

    @classmethod
    def flat(cls, points: Points) -> Trend:
        """For the labels alone."""
        kernel = Kernel(np.zeros(sum(block.shape[1] for block in points)), np.zeros(3), 0.0, 0.0)
        return cls(kernel, points.take(slice(0)), np.zeros(0), 0.0, 0.0, 0.0, 0.0)

    def __call__(self, points: Points) -> Floats:
        return dot(self.kernel(points, self.centres), self.coef) + self.offset

    def read(self, points: Points, scores: Scores, *, are_new: bool) -> LatentScore:
        """A new row's score moves its g as far as a fitted row's did."""
        trend, odds = self(points), self.residual * scores.precision
        left = 1 / (1 + odds)
        residual = odds * left * (scores.value - trend)
        moved = trend + self.leverage * residual if are_new else trend
        return LatentScore(
            moved,
            trend + residual,
            left * (self.residual + left * self.error),
            odds * left,
            self.residual + left**2 * self.error,
        )


class FittedTrend(NamedTuple):
    trend: Trend
    scores: Scores  # less their groups' offsets
    log_bayes_factor: float  # against scores that the features cannot predict
    whitening: Floats  # of the trend's basis
    factor: Floats  # of g's covariance about its mean over the rows, for an offset and that basis


def fit_trend(space: Space, scores: Scores, priors: Priors, n_sources: int = 1) -> FittedTrend:
    """Sources that will be pooled share the time of one search for the kernel."""
    scored = np.flatnonzero(scores.precision)
    rows = scored[even_sample(space.keys[scored] + 1e-7 * scores.value[scored], MAX_ROWS)]
    rows = rows[np.unique(originals(space.keys[rows], space.item[rows], scores.value[rows]))]
    centres, few = (
        rows[even_sample(np.arange(len(rows)), int(MAX_CENTRES / np.sqrt(share)))]
        for share in (1, min(n_sources, 6))
    )
    family = space.kernels(few, priors.trend)
    value, precision, group = scores.take(few)
    known = GROUP_VARIANCE * (group[:, None] == group) + np.diag(1 / precision + 1e-8)

    weights = family.at(np.zeros(len(family.spreads))).weights * priors.near
    same = 1.0 * (space.item[few, None] == space.item[few])
    if same.sum() == len(few):
        same = Kernel(weights, np.zeros(3), 1.0, 0.0)(family.points, family.points) ** 2
    medians, spreads = np.transpose([priors.residual, priors.shared_residual])

    def cost(deviates: Floats) -> tuple[float, Floats]:
        covariance, pullback = family.gram(family.at(deviates[2:]))
        residuals = medians * np.exp(spreads * deviates[:2])
        covariance += known
        covariance.flat[:: len(few) + 1] += residuals[0]
        covariance += residuals[1] * same
        total, slope, _ = gaussian_cost(covariance, value)
        by_residual = spreads * residuals * [slope.trace(), inner(slope, same)]
        return total, np.append(by_residual, pullback(slope)[0])

    starts = np.zeros((2, 2 + len(family.spreads)))
    starts[1, 4] = 2.0  # from a wide kernel, fine structure looks like noise
    start = min(starts, key=lambda each: cost(each)[0] + each @ each / 2)
    steps = np.r_[(1 + len(few) / np.array([4, 40])) ** -0.5, family.steps(len(few))]
    deviates, least = most_probable(cost, start, priors.tails, steps, CALLS)
    own, shared = medians * np.exp(spreads * deviates[:2])
    basis = Basis.among(
        family.at(deviates[2:]), space.points.take(centres), NEGLIGIBLE * (own + shared)
    )
    # The rows of an item weigh, together, as one.
    _, cell, counts = np.unique(space.item[rows], return_inverse=True, return_counts=True)
    seen = scores.take(rows)
    seen = seen._replace(precision=1 / (1 / seen.precision + shared * (counts[cell] - 1)))
    trend, factor = _conditioned(basis, own + shared, space.points.take(rows), seen)
    if np.ptp(scores.group[scored]):
        level = np.concatenate([trend(space.points.take(each)) for each in blocks(len(space.keys))])
        weight = scores.precision / (1 + trend.residual * scores.precision)
        scores = scores._replace(
            value=level + scores.centred(np.c_[scores.value - level], weight)[:, 0]
        )
    white = gaussian_cost(known + np.eye(len(few)), value)[0]
    return FittedTrend(trend, scores, white - least, basis.whitening, factor)


def _conditioned(
    basis: Basis, residual: float, points: Points, scores: Scores
) -> tuple[Trend, Floats]:
    """What the centres cannot express joins the residual."""
    features, missed = basis(points)
    variance = residual + missed + 1 / scores.precision
    groups, group = np.unique(scores.group, return_inverse=True)
    fit = regress(features, scores.value, variance, group, np.full(len(groups), GROUP_VARIANCE))
    middle = np.average(features, axis=0, weights=1 / variance)
    trend = Trend(
        basis.kernel,
        basis.centres,
        coef=dot(basis.whitening, fit.mean),
        offset=np.average(scores.value, weights=1 / variance) - inner(middle, fit.mean),
        residual=residual + np.median(missed),
        error=float(np.median(np.minimum(fit.cavity_variance, 1))),
        leverage=(len(fit.mean) - inner(fit.factor, fit.factor)) / len(variance),
    )
    return trend, np.vstack([-dot(fit.factor.T, middle), fit.factor])
