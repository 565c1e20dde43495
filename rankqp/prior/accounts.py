"""Accounts of the labels: which settings of the model in evidence.py each allows, and how likely.

With no trend, the labels are *unrelated* to the ranking. With a trend they are *related*, and at
own = 0 they see the *same function*.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rankqp.inputs.checks import Floats
from rankqp.prior.evidence import Evidence, Grid
from rankqp.prior.kernels import Basis, Space
from rankqp.prior.labels import Labels
from rankqp.prior.numerics import log_sum
from rankqp.prior.scores import Scores
from rankqp.prior.trend import Trend

OWN_VARIANCES = np.array([0, 0.03, 0.2, 1])  # as ratios to the trend's prior variance
OWN_PRIOR = np.array([5, 1, 1, 1]) / 8  # most rankings are offered as views of the same function
CARRIES = np.array([0, 0.5, 1])  # how much of a row's residual is real rather than the list's error
REVERSED_PRIOR = 0.05  # a slip, which a few labels can overturn
UNRELATED_NOISES = 10 ** np.arange(-6, 2.01, 0.25)  # as ratios to the prior variance
RELATED_NOISES = 10 ** np.arange(-3.75, 0.51, 0.25)  # as ratios to the scores' variance
TYPICAL_NOISE = 0.5  # as a ratio to the ranking's: a measurement is usually the better of the two
NOISE_SLACK = 0.75  # half a step of RELATED_NOISES, so that the nearest level is allowed


class Posterior(NamedTuple):
    """An account's prediction of t: (φ − feature_mean) · w + noise, w ~ N(coef, covariance)."""

    coef: Floats
    covariance: Floats
    unseen: float  # the prior variance of each direction that the basis lacks
    noise: float
    carry: float  # the multiple of r to add for a ranked row
    carry_variance: float
    ranked_noise: float  # what is left of the noise for a ranked row


@dataclass(frozen=True, eq=False)
class Account:
    basis: Basis
    trend: Trend | None
    n_labels: int
    share_ranked: float  # of the labelled rows
    feature_mean: Floats
    evidence: Evidence
    log_joint: Floats  # the log of prior × likelihood, over the grid and the warps

    def by_warp(self) -> Floats:
        """The log joint probability of each warp."""
        logs = self.log_joint.reshape(-1, self.log_joint.shape[-1])
        top = logs.max(axis=0)
        return top + np.log(np.exp(logs - top).sum(axis=0))

    def with_sign(self, sign: int) -> float:
        """The log joint probability of one direction."""
        return log_sum(self.log_joint[:, self.evidence.grid.sign == sign])

    def posterior(self, warp: int) -> Posterior:
        """The mean and covariance of the mixture over the grid, at one warp."""
        p, settings, unit, coef, covariance = self.evidence.given(warp, self.log_joint[..., warp])
        mean, variance = p @ coef, p * unit**2
        spread = (coef - mean) * np.sqrt(p)[:, None]
        trend_variance = self.trend.prior_variance if self.trend else 0.0
        carry = settings.sign * settings.carry * unit
        noise = settings.noise * (1 + 1 / self.n_labels)  # the offset is uncertain too
        # carry · r is signal for a ranked row and noise for any other, and the labels are a mix.
        carried = settings.carry**2 * (self.trend.noise if self.trend else 0.0)
        return Posterior(
            coef=mean,
            covariance=covariance + spread.T @ spread,
            unseen=float(variance @ (settings.own + trend_variance)),
            noise=float(variance @ (noise + self.share_ranked * carried)),
            carry=float(p @ carry),
            carry_variance=float(p @ (carry - p @ carry) ** 2),
            ranked_noise=float(variance @ np.maximum(noise - (1 - self.share_ranked) * carried, 0)),
        )


def unrelated(space: Space, labels: Labels, basis: Basis) -> tuple[Account, Floats]:
    """A Gaussian process on the labels alone, and its log prior over noise, up to a constant."""
    n, k = len(labels.rows), len(basis.centers)
    design = labels.design(space, basis, np.zeros(n))
    grid = Grid(own=np.ones(1), sign=np.ones(1), carry=np.zeros(1), noise=UNRELATED_NOISES)
    evidence = Evidence.of(design, grid, np.zeros(k), np.zeros((k, k)))
    prior = basis.log_prior(np.sum(design.features**2) / n, grid.noise)
    log_joint = evidence.log_likelihood + prior[:, None] + labels.warps.log_weight
    return Account(basis, None, n, 0.0, design.feature_mean, evidence, log_joint), prior


def related(space: Space, labels: Labels, scores: Scores, trend: Trend) -> Account:
    """The labels as a view of one trend, forwards or reversed."""
    n, is_ranked = len(labels.rows), np.isin(labels.measured, scores.rows)
    item = labels.item[is_ranked]
    residual, n_ranked = np.zeros(n), np.bincount(item, minlength=n)
    if share := float(np.mean(n_ranked > 0)):
        where = np.searchsorted(scores.rows, labels.measured[is_ranked])
        np.add.at(residual, item, residuals(space, scores, trend)[where] / n_ranked[item])
    design = labels.design(space, trend.basis, residual)
    sign, carry = np.repeat([1.0, -1.0], len(CARRIES)), np.tile(CARRIES, 2)
    grid = Grid(OWN_VARIANCES * trend.prior_variance, sign, carry, RELATED_NOISES)
    evidence = Evidence.of(design, grid, trend.coef, trend.covariance)
    prior = trend.log_weight + _related_prior(grid, trend.noise, share)
    log_joint = evidence.log_likelihood + prior[..., None] + labels.warps.log_weight
    return Account(trend.basis, trend, n, share, design.feature_mean, evidence, log_joint)


def residuals(space: Space, scores: Scores, trend: Trend) -> Floats:
    """r for each ranked row: how far its own score lies from the trend."""
    return scores.value - scores.centred(trend.basis.evaluate(space.X[scores.rows], trend.coef))


def _related_prior(grid: Grid, rank_noise: float, share_ranked: float) -> Floats:
    """The log prior over (own, mean, noise). It sums to 1."""
    ratio = grid.noise / (TYPICAL_NOISE * rank_noise)
    by_noise = 1 / (ratio + 1 / ratio)  # heavy tails, so the labels can overrule it
    by_sign = np.where(grid.sign > 0, 1 - REVERSED_PRIOR, REVERSED_PRIOR)
    # An unranked row's r is not known, so its part in that row's label must fit within the noise.
    hidden = (1 - share_ranked) * grid.carry[:, None] ** 2 * rank_noise
    by_carry = np.where(grid.noise >= NOISE_SLACK * hidden, 1, 1e-9)
    by_mean = by_sign[:, None] * by_carry
    return np.log(
        OWN_PRIOR[:, None, None] * by_mean / by_mean.sum(axis=0) * by_noise / by_noise.sum()
    )
