"""Accounts of the labels, their evidence, and what they predict.

Every account is one linear model of the warped labels t, on a grid of its settings:

    scale · t = sign · (g + carry · r) + φ · v + offset + noise,    v ~ N(0, V + own · I).

g is a ranking's trend and V its uncertainty. r is how far a row's own score lies from g. With
own = 0 the labels and the ranking see the *same function*; with own > 0 they are *related*; and
with no trend they are *unrelated*. v, the offset and the scale are integrated out.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rankqp._checks import Floats, Indices
from rankqp.prior.kernels import Basis, Space, log_prior
from rankqp.prior.numerics import gram_root, log_sum
from rankqp.prior.scores import Scores
from rankqp.prior.trend import Trend
from rankqp.prior.warp import Warps

OWN = np.array([0, 0.03, 0.2, 1])  # as a ratio to the trend's prior variance
OWN_PRIOR = np.array([5, 1, 1, 1]) / 8
CARRY = np.array([0, 0.5, 1])
REVERSED_PRIOR = 0.05
NOISES = 10 ** np.arange(-6, 2.01, 0.25)
SAME, SAME_SPREAD = 0.15, 0.5
LOW, HIGH = 0.15, 0.5
BLOCK = 4096


class Labels(NamedTuple):
    rows: Indices
    warps: Warps


class Posterior(NamedTuple):
    """An account's prediction of t: (φ − mean φ of the labels) · w + noise."""

    coef: Floats
    covariance: Floats
    unseen: float  # the prior variance of each direction that the basis lacks
    noise: float
    carry: float  # the multiple of r to add for a ranked row
    carry_variance: float
    ranked_noise: float  # what is left of the noise for a ranked row


@dataclass(frozen=True, eq=False)
class Account:
    """Arrays over the grid have the axes (own, mean, noise, warp). A mean is a sign and a carry."""

    basis: Basis
    trend: Trend | None
    own: Floats
    sign: Floats
    carry: Floats
    noise: Floats
    n_labels: int
    share_ranked: float  # of the labelled rows
    raw_mean: Floats  # of the Gaussians, over the labels
    gain: Floats  # (own, features, directions): the covariance of v with each eigendirection
    precision: Floats  # (own, noise, directions)
    targets: Floats  # (own, directions, warp)
    means: Floats  # (own, directions, mean)
    scale: Floats
    log_joint: Floats  # the log of prior × marginal likelihood

    def posterior(self, warp: int) -> Posterior:
        """The mean and covariance of the mixture over the grid, at one warp."""
        p = np.exp(self.log_joint[..., warp] - log_sum(self.log_joint[..., warp]))
        unit = 1 / self.scale[..., warp]
        size = len(self.raw_mean)
        coefs, covariance = [], np.zeros((size, size))
        likely = p > 1e-6 * p.max()
        for o in np.flatnonzero(likely.any(axis=(1, 2))):
            m, v = np.nonzero(likely[o])
            misfit = self.targets[o, :, warp] - unit[o, m, v, None] * self.means[o].T[m]
            coefs.append((misfit * self.precision[o, v]) @ self.gain[o].T)
            learnt = (p[o] * unit[o] ** 2).sum(axis=0) @ self.precision[o]
            covariance -= (self.gain[o] * learnt) @ self.gain[o].T

        o, m, v = np.nonzero(likely)
        p, unit, coef = p[likely] / p[likely].sum(), unit[likely], np.concatenate(coefs)
        variance = p * unit**2
        unseen = variance @ self.own[o]
        covariance += unseen * np.eye(size)
        rank_noise = 0.0
        if self.trend is not None:
            coef += np.outer(self.sign[m] * unit, self.trend.coef)
            covariance += variance.sum() * self.trend.covariance
            unseen += variance.sum() * self.trend.prior_variance
            rank_noise = self.trend.noise
        mean = p @ coef
        spread = (coef - mean) * np.sqrt(p)[:, None]
        carry = (self.sign * self.carry)[m] * unit
        noise, carried = self.noise[v] * (1 + 1 / self.n_labels), self.carry[m] ** 2 * rank_noise
        return Posterior(
            mean,
            covariance + spread.T @ spread,
            unseen,
            variance @ (noise + self.share_ranked * carried),
            p @ carry,
            p @ (carry - p @ carry) ** 2,
            variance @ np.maximum(noise - (1 - self.share_ranked) * carried, 0),
        )


def unrelated(space: Space, labels: Labels, basis: Basis) -> tuple[Account, float]:
    """A Gaussian process on the labels alone, and the log of its unnormalised prior."""
    raw_mean, features, targets = _reduced(space, labels.rows, basis, labels.warps.targets)
    prior = log_prior(basis.width, np.sum(features**2) / len(labels.rows), NOISES)
    one, means = np.ones(1), np.zeros((len(features), 1))
    solved = _weighed(labels, features, features.T[None], targets, means, NOISES, prior[None, None])
    n = len(labels.rows)
    account = Account(basis, None, one, one, 0 * one, NOISES, n, 0.0, raw_mean, *solved)
    return account, log_sum(prior)


def related(space: Space, labels: Labels, scores: Scores, trend: Trend) -> Account:
    """The labels as a view of one trend, forwards or reversed."""
    is_ranked = np.isin(labels.rows, scores.rows)
    residual = np.zeros(len(labels.rows))
    if is_ranked.any():
        where = np.searchsorted(scores.rows, labels.rows[is_ranked])
        residual[is_ranked] = residuals(space, scores, trend)[where]
    columns = np.column_stack([residual, labels.warps.targets])
    raw_mean, features, columns = _reduced(space, labels.rows, trend.basis, columns)
    sign, carry = np.repeat([1.0, -1.0], len(CARRY)), np.tile(CARRY, 2)
    means = sign * ((features @ trend.coef)[:, None] + carry * columns[:, :1])
    own = OWN * trend.prior_variance
    cross = trend.covariance @ features.T + own[:, None, None] * features.T

    # The labels' noise is either about that of the ranking, or anything.
    noise = NOISES[(NOISES > 1e-4) & (NOISES < 5)]
    same = np.exp(-0.5 * (np.log(noise / trend.noise) / SAME_SPREAD) ** 2) + 1e-100
    other = np.minimum(1, noise / LOW / trend.noise) * np.minimum(1, trend.noise / noise) ** HIGH
    by_noise = SAME * same / same.sum() + (1 - SAME) * other / other.sum()
    # An unranked row's r is not known, so its part in that row's label must fit within the noise.
    room = noise >= 0.7 * (1 - is_ranked.mean()) * carry[:, None] ** 2 * trend.noise
    by_carry = (room + 1e-9) / (room + 1e-9).sum(axis=0) * 2
    by_sign = np.where(sign > 0, 1 - REVERSED_PRIOR, REVERSED_PRIOR)
    prior = np.log(OWN_PRIOR[:, None, None] * by_sign[:, None] * by_carry * by_noise)
    prior += trend.log_weight
    solved = _weighed(labels, features, cross, columns[:, 1:], means, noise, prior)
    n = len(labels.rows)
    return Account(
        trend.basis, trend, own, sign, carry, noise, n, is_ranked.mean(), raw_mean, *solved
    )


def residuals(space: Space, scores: Scores, trend: Trend) -> Floats:
    """r for each ranked row."""
    return scores.value - scores.centred(trend.basis.evaluate(space.X[scores.rows], trend.coef))


def _reduced(
    space: Space, rows: Indices, basis: Basis, columns: Floats
) -> tuple[Floats, Floats, Floats]:
    """(the Gaussians' mean, centred features, centred columns) on the labelled rows.

    Many rows are replaced, a block at a time, by a few with the same inner products.
    """
    size = len(basis.centers)
    table = np.hstack([basis.raw(space.X[rows[:BLOCK]]), columns[:BLOCK]])
    mean = table.mean(axis=0)
    table -= mean
    if len(rows) > table.shape[1]:
        gram, drift = table.T @ table, np.zeros_like(mean)
        for start in range(BLOCK, len(rows), BLOCK):
            block = slice(start, start + BLOCK)
            table = np.hstack([basis.raw(space.X[rows[block]]), columns[block]]) - mean
            gram += table.T @ table
            drift += table.sum(axis=0) / len(rows)
        table, mean = gram_root(gram - len(rows) * np.outer(drift, drift)), mean + drift
    return mean[:size], table[:, :size] @ basis.whitening, table[:, size:]


def _weighed(
    labels: Labels,
    features: Floats,
    cross: Floats,
    targets: Floats,
    means: Floats,
    noise: Floats,
    prior: Floats,
) -> tuple[Floats, Floats, Floats, Floats, Floats, Floats]:
    """One eigendecomposition of the labels' covariance serves every mean, noise and warp."""
    eigenvalues, vectors = np.linalg.eigh(features @ cross)
    spectrum = np.maximum(eigenvalues, 0)[:, None, :] + noise[:, None]
    precision, dof = 1 / spectrum, len(labels.rows) - 1
    log_det = np.log(spectrum).sum(axis=2) + (dof - len(features)) * np.log(noise)
    rotate = vectors.transpose(0, 2, 1)
    targets, means = rotate @ targets, rotate @ means

    # The misfit is a·scale² − 2b·scale + c. Laplace's method integrates over log(scale).
    a = (precision @ targets**2)[:, None]
    b = precision[:, None] @ (means.transpose(0, 2, 1)[..., None] * targets[:, None])
    c = (precision @ means**2).transpose(0, 2, 1)[..., None]
    scale = (b + np.sqrt(b * b + 4 * dof * a)) / (2 * a)
    misfit = (a * scale - 2 * b) * scale + c
    log_joint = dof * np.log(scale) - 0.5 * (misfit + np.log(a * scale**2 + dof))
    log_joint += (prior - 0.5 * log_det[:, None])[..., None] + labels.warps.log_weight
    return cross @ vectors, precision, targets, means, scale, log_joint
