"""The marginal likelihood and posterior of one linear model, over a grid of its settings.

With t the warped labels, g = φ · w a trend, V its uncertainty and r a row's residual from it,

    scale · t = sign · (g + carry · r) + φ · v + offset + noise,    v ~ N(0, V + own · I).

v and the offset are integrated out exactly, and log(scale), with a flat prior, by Laplace's method.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rankqp.inputs.checks import Floats
from rankqp.prior.labels import Design

NEGLIGIBLE = 1e-6  # as a ratio to the best setting's probability


class Grid(NamedTuple):
    """The settings. Arrays over them have the axes (own, mean, noise), and then the warp."""

    own: Floats
    sign: Floats  # a mean is a sign and a carry
    carry: Floats
    noise: Floats  # a variance


class Given(NamedTuple):
    """The posterior at one warp: the likely settings, one entry each, in the units of t."""

    probability: Floats
    settings: Grid
    unit: Floats  # 1 / scale
    coef: Floats  # the mean of sign · w + v
    covariance: Floats  # its covariance given a setting, averaged over them


@dataclass(frozen=True, eq=False)
class Evidence:
    """For each own, one eigendecomposition of Cov(Φv) serves every mean, noise and warp."""

    grid: Grid
    trend_coef: Floats  # w
    trend_covariance: Floats  # V
    gain: Floats  # (own, features, directions): the covariance of v with each eigendirection
    precision: Floats  # (own, noise, directions)
    targets: Floats  # (own, directions, warp)
    means: Floats  # (own, directions, mean)
    scale: Floats  # the most probable
    log_likelihood: Floats  # up to a constant that depends only on the number of labels

    @classmethod
    def of(cls, design: Design, grid: Grid, w: Floats, V: Floats) -> Evidence:
        Phi, dof = design.features, design.n_labels - 1
        cross = V @ Phi.T + grid.own[:, None, None] * Phi.T
        eigenvalues, vectors = np.linalg.eigh(Phi @ cross)
        spectrum = np.maximum(eigenvalues, 0)[:, None] + grid.noise[:, None]
        # Directions that the design's rows do not span hold noise alone.
        log_det = np.log(spectrum).sum(axis=2) + (dof - len(Phi)) * np.log(grid.noise)
        precision, rotate = 1 / spectrum, vectors.transpose(0, 2, 1)
        targets = rotate @ design.targets
        means = rotate @ (grid.sign * ((Phi @ w)[:, None] + grid.carry * design.residual[:, None]))

        # The misfit is a·scale² − 2b·scale + c, and the Jacobian is scale^dof.
        a = (precision @ targets**2)[:, None]
        b = precision[:, None] @ (means.transpose(0, 2, 1)[..., None] * targets[:, None])
        c = (precision @ means**2).transpose(0, 2, 1)[..., None]
        scale = (b + np.sqrt(b * b + 4 * dof * a)) / (2 * a)
        misfit, curvature = (a * scale - 2 * b) * scale + c, a * scale**2 + dof
        penalty = misfit + log_det[:, None, :, None] + np.log(curvature)
        log_likelihood = dof * np.log(scale) - 0.5 * penalty
        return cls(grid, w, V, cross @ vectors, precision, targets, means, scale, log_likelihood)

    def given(self, warp: int, log_joint: Floats) -> Given:
        """`log_joint` weighs the settings at that warp."""
        p = np.exp(log_joint - log_joint.max())
        o, m, v = np.nonzero(p > NEGLIGIBLE)
        p, unit = p[o, m, v] / p[o, m, v].sum(), 1 / self.scale[o, m, v, warp]
        grid, variance = self.grid, p * unit**2
        settings = Grid(grid.own[o], grid.sign[m], grid.carry[m], grid.noise[v])

        coef = np.outer(settings.sign * unit, self.trend_coef)
        covariance = variance.sum() * self.trend_covariance
        covariance += (variance @ settings.own) * np.eye(len(covariance))
        for own in np.unique(o):
            at, gain = o == own, self.gain[own]
            precision = self.precision[own, v[at]]
            misfit = self.targets[own, :, warp] - unit[at, None] * self.means[own].T[m[at]]
            coef[at] += (misfit * precision) @ gain.T
            covariance -= (gain * (variance[at] @ precision)) @ gain.T
        return Given(p, settings, unit, coef, covariance)
