"""A Gaussian process as a finite basis, and the posterior of that basis's weights."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array

from rankqp.gp.process.kernel import Kernel
from rankqp.gp.process.linalg import cholesky, dot, inverse_root, squared_norms
from rankqp.gp.process.points import Points
from rankqp.inputs.checks import Floats, Indices


class Basis(NamedTuple):
    """k(x, centres) @ whitening, with standard normal weights (Williams and Seeger, 2001)."""

    kernel: Kernel
    centres: Points
    whitening: Floats

    @classmethod
    def among(cls, kernel: Kernel, points: Points, tolerance: float) -> Basis:
        """Centres are added until they explain all but `tolerance` of each point's variance."""
        gram = kernel(points, points)
        tolerance = max(tolerance, 1e-11 * gram.diagonal().max())
        factor, pivots, rank, _ = lapack.dpstrf(gram.T, tol=tolerance, lower=1, overwrite_a=1)
        return cls(
            kernel, points.take(pivots[:rank] - 1), inverse_root(np.tril(factor[:rank, :rank]))
        )

    def __call__(self, points: Points) -> tuple[Floats, Floats]:
        """The features, and the variance that they miss."""
        features = dot(self.kernel(points, self.centres), self.whitening)
        return features, np.maximum(self.kernel.diagonal(points) - squared_norms(features), 0)


class Items(NamedTuple):
    """Given the weights w, an item's remainder has the mean gain · (value − features @ w), and
    1 − gain of its prior variance."""

    features: Floats
    value: Floats
    gain: Floats
    variance: Floats


class Regression(NamedTuple):
    """The weights are N(mean, factor @ factorᵀ). A cavity is what the other sites predict."""

    mean: Floats
    factor: Floats
    items: Items
    cavity_mean: Floats
    cavity_variance: Floats


def regress(
    features: Floats, value: Floats, variance: Floats, item: Indices, remainder: Floats
) -> Regression:
    """Each site is value = features @ w + its item's remainder + N(0, variance), for w ~ N(0, I).

    The sites of an item split into their weighted mean, and their contrasts with it, in which the
    remainder cancels.
    """
    precision, n = 1 / variance, len(value)
    total = np.bincount(item, precision, len(remainder)).clip(min=1e-300)
    average = csr_array((precision / total[item], (item, np.arange(n))), (len(total), n))
    means, level = average @ features, average @ value
    several = np.bincount(item)[item] > 1
    roots = np.sqrt(np.r_[1 / (remainder + 1 / total), precision[several]])
    design = np.vstack([means, features[several] - means[item[several]]])
    design *= roots[:, None]
    factor = inverse_root(cholesky(dot(design.T, design) + np.eye(design.shape[1])))
    pull = dot(design.T, roots * np.r_[level, (value - level[item])[several]])
    mean, left = dot(factor, dot(factor.T, pull)), 1 / (1 + remainder * total)
    items = Items(means, level, remainder * total * left, remainder * left)

    contrast = features - items.gain[item, None] * means[item]
    fitted = dot(contrast, mean) + (items.gain * level)[item]
    spread = squared_norms(dot(contrast, factor)) + items.variance[item]
    others = np.maximum(1 - precision * spread, 1e-12)
    cavity_mean = fitted - (value - fitted) * (precision * spread / others)
    return Regression(mean, factor, items, cavity_mean, spread / others)
