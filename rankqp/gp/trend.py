"""A source's trend: its latent score is z = g(x) + r, a Gaussian process plus a residual."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from rankqp.gp.kernels import Kernel, Separation
from rankqp.gp.points import Points
from rankqp.gp.scores import Scores
from rankqp.inputs.checks import Floats


class Rows(NamedTuple):
    """Some rows, with what a source and its trend say of them."""

    points: Points
    trend: Floats  # g
    latent: Floats  # the mean of z
    gain: Floats  # the share of r that the row's own score reveals
    cross: Floats  # the trend's kernel between these rows and its centres

    def take(self, rows: Any) -> Rows:
        return Rows(self.points[rows], *(column[rows] for column in self[1:]))


class Trend(NamedTuple):
    """The posterior of g, whose level the offset fixes."""

    kernel: Kernel
    centres: Points
    coef: Floats
    reduction: Floats
    anchor: Floats  # cross @ anchor is g's covariance with its mean over the centres
    anchor_variance: float  # and this is the variance of that mean
    offset: float
    residual: float  # the variance of r
    leverage: float  # how much of its own r a fitted row's g takes up

    @classmethod
    def flat(cls, points: Points) -> Trend:
        """For the labels alone."""
        empty = np.zeros(0)
        return cls(Kernel(()), points[:0], empty, np.zeros((0, 0)), empty, 0.0, 0.0, 0.0, 0.0)

    def rows(self, points: Points, scores: Scores, *, are_new: bool) -> Rows:
        """A new row's score moves its g as far as a fitted row's did."""
        cross = self.kernel(Separation(points, self.centres))
        trend = cross @ self.coef + self.offset
        gain = self.residual * scores.precision / (1 + self.residual * scores.precision)
        residual = gain * (scores.value - trend)
        moved = trend + self.leverage * residual if are_new else trend
        return Rows(points, moved, trend + residual, gain, cross)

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
