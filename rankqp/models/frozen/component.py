"""One of version 2's Gaussian processes: a source's trend, and the labels' departure from it."""

from typing import NamedTuple

import numpy as np

from rankqp.inputs.checks import Floats
from rankqp.models.frozen.curves import Curve
from rankqp.models.frozen.kernels import Kernel, Points, Separation
from rankqp.models.frozen.scores import Scores

CURVATURE_WIDTH = 1.3  # in units of the latent score


class Rows(NamedTuple):
    """Some rows, with what a source and its trend say of them."""

    points: Points
    trend: Floats  # g
    latent: Floats  # the mean of z
    gain: Floats  # the share of r that the row's own score reveals
    cross: Floats  # the trend's kernel between these rows and its centres


class Trend(NamedTuple):
    """The posterior of g. The latent score is z = g(x) + r, with r a residual."""

    kernel: Kernel
    centres: Points
    coef: Floats
    reduction: Floats
    anchor: Floats  # cross @ anchor is g's covariance with its mean over the centres
    anchor_variance: float  # and this is the variance of that mean
    offset: float
    residual: float  # the variance of r
    leverage: float  # how much of its own r a fitted row's g takes up

    def rows(self, points: Points, scores: Scores) -> Rows:
        """A new row's score moves its g as far as a fitted row's did."""
        cross = self.kernel(Separation(points, self.centres))
        trend = cross @ self.coef + self.offset
        gain = self.residual * scores.precision / (1 + self.residual * scores.precision)
        residual = gain * (scores.value - trend)
        return Rows(points, trend + self.leverage * residual, trend + residual, gain, cross)

    def covariance(self, a: Rows, b: Rows, prior: Floats, right: Floats) -> Floats:
        """That of g, as far as the rows' own scores leave it open, times the matrix `right`.

        `prior` is the kernel between the rows.
        """
        right = (1 - b.gain[:, None]) * right
        pull, total = b.cross.T @ right, right.sum(axis=0)
        known = (
            a.cross @ (self.reduction @ pull + np.outer(self.anchor, total)) + self.anchor @ pull
        )
        return (1 - a.gain[:, None]) * (prior @ right - known + self.anchor_variance * total)

    def variance(self, rows: Rows) -> Floats:
        known = np.einsum("ij,ij->i", rows.cross @ self.reduction + 2 * self.anchor, rows.cross)
        return (self.kernel.variance + self.anchor_variance - known) * (1 - rows.gain) ** 2

    def hidden(self, rows: Rows) -> Floats:
        """The variance of the part of r that a row's own score does not reveal."""
        return (1 - rows.gain) * self.residual


class Discrepancy(NamedTuple):
    """A sum of processes: over the features, with four kernels; over the latent score; and the
    trend's error. Results have one part to each entry of their first axis."""

    kernels: tuple[Kernel, ...]
    trend: Trend
    trend_factor: float
    latent_range: Floats  # of the labels. Beyond it the curvature holds, and does not fade

    def between(self, a: Rows, b: Rows) -> list[Floats]:
        parts, inherited = self._stationary(a, b)
        return [*parts, self.trend.covariance(a, b, inherited, np.eye(len(b.gain)))]

    def times(self, a: Rows, b: Rows, coef: Floats) -> Floats:
        """Σ between(a, b) @ coef over the parts, without forming the trend's."""
        parts, inherited = self._stationary(a, b)
        own = self.trend.covariance(a, b, inherited, coef[-1:].T)[:, 0]
        return own + sum(part @ each for part, each in zip(parts, coef[:-1], strict=True))

    def variances(self, rows: Rows) -> Floats:
        fixed = [kernel.variance for kernel in self.kernels]
        fixed += [self.trend_factor * self.trend.kernel.variance, 1.0]
        return np.vstack([np.outer(fixed, np.ones(len(rows.gain))), self.trend.variance(rows)])

    def _stationary(self, a: Rows, b: Rows) -> tuple[list[Floats], Floats]:
        """All parts but the last, and the trend's kernel as it is."""
        separation = Separation(a.points, b.points)
        inherited = self.trend.kernel(separation)
        gaps = np.subtract.outer(*(rows.latent.clip(*self.latent_range) for rows in (a, b)))
        curvature = np.exp(-0.5 * (gaps / CURVATURE_WIDTH) ** 2)
        parts = [kernel(separation) for kernel in self.kernels]
        return [*parts, self.trend_factor * inherited, curvature], inherited


class Component(NamedTuple):
    """Normal on the latent scale, and through a link to y."""

    discrepancy: Discrepancy
    centres: Rows
    calibration: Curve
    inverse_link: Curve
    # The mean, averaged over the settings.
    offset: float
    slopes: Floats  # of f(z) and of f(g)
    coef: Floats  # [part, centre]
    # The variance, at the mean setting.
    amplitudes: Floats
    vague: Floats  # the prior variances of the offset and of the slope
    reduction: Floats
    own_noise: float
    hidden_loading: float  # the mean square of the multiple of r in a label
    typical_variance: float  # of the mean, over the fitted rows
    extrapolation: float  # the relative error of the link's slope past the labels
    dof: float

    def mean(self, rows: Rows) -> Floats:
        trend = self.discrepancy.trend
        by_trend = self.calibration.expected(rows.trend, np.full(len(rows.gain), trend.residual))
        departure = self.discrepancy.times(rows, self.centres, self.coef)
        return self.offset + self.slopes @ [self._index(rows), by_trend] + departure

    def noise(self, rows: Rows) -> Floats:
        """The variance of a new measurement about the model's function."""
        return self.own_noise + self.hidden_loading * self.discrepancy.trend.hidden(rows)

    def moments(self, rows: Rows) -> tuple[Floats, Floats]:
        """A new measurement's mean and variance. Past the labels, the link itself is in doubt."""
        mean, variance = self.mean(rows), self.variance(rows) + self.noise(rows)
        lowest, highest = self.inverse_link.x[[1, -2]]
        beyond = np.maximum(mean - highest, lowest - mean) + np.sqrt(variance)
        return mean, variance + (self.extrapolation * np.maximum(beyond, 0)) ** 2

    def variance(self, rows: Rows) -> Floats:
        """That of the function itself."""
        index, parts = self._index(rows), self.discrepancy.between(rows, self.centres)
        line = self.vague[0] + self.vague[1] * np.outer(index, self._index(self.centres))
        cross = line + np.tensordot(self.amplitudes, parts, 1)
        prior = self.amplitudes @ self.discrepancy.variances(rows)
        prior += self.vague[0] + self.vague[1] * index**2
        return np.maximum(prior - np.einsum("ij,ij->i", cross @ self.reduction, cross), 0)

    def _index(self, rows: Rows) -> Floats:
        return self.calibration.expected(rows.latent, self.discrepancy.trend.hidden(rows))
