"""Gaussian-process priors as finite bases, and the prior over their widths and noise levels."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.spatial.distance import pdist, squareform

from rankqp._core.gaussian import Gaussians
from rankqp.inputs.checks import Floats, Indices
from rankqp.scaling import mean_and_spread

MAX_CENTERS = 512  # time grows as its square, and so does a saved model
# Two typical rows are √2 apart, so the widths run from nearly linear to very local.
WIDTHS = 9.0 / 2.0 ** np.arange(11)
TYPICAL_WIDTH, WIDTH_OCTAVES = 1.7, 2.0  # the prior's median, at which such rows correlate by ½
REDUNDANT = 1e-7  # a centre is dropped if the others explain all but this share of its variance
NARROWEST = 0.5  # of the centres' spacing: a process any narrower is only more noise
COST_PER_FEATURE = 0.5  # the log likelihood that one fitted parameter gains by chance
BLOCK = 4096  # rows that are scaled at once


@dataclass(frozen=True, eq=False)
class Space:
    """The table's rows, seen as z = (x − shift) · factor with a total variance of 1."""

    X: Floats
    shift: Floats
    factor: Floats
    key: Floats  # per row: a generic projection, which orders the rows whatever order they came in

    @classmethod
    def of(cls, X: Floats, used: Indices) -> Space:
        """Scaled on the used rows. A rare flag would dominate distances if it were standardised,
        so no column's unit is below half its smallest step."""
        shift, spread, step = np.empty((3, X.shape[1]))
        for start in range(0, X.shape[1], 16):  # a few columns at a time, so as not to copy X
            columns = slice(start, start + 16)
            values = np.sort(X[used, columns].T).T
            shift[columns], spread[columns] = mean_and_spread(values)
            steps = np.diff(values, axis=0)
            step[columns] = steps.min(axis=0, where=steps > 0, initial=np.inf)
        factor = 1 / np.where(spread > 0, np.maximum(spread, step / 2), np.inf)
        factor /= np.linalg.norm(spread * factor) or 1.0
        # sin(j²) has no small rational relations, so distinct rows get distinct keys.
        direction = factor * np.sin(np.cumsum(factor > 0) ** 2.0)
        key = np.zeros(len(X))
        for start in range(0, len(used), BLOCK):
            rows = used[start : start + BLOCK]
            key[rows] = np.einsum("ij,j->i", X[rows] - shift, direction)
        return cls(X, shift, factor, key)

    def scaled(self, rows: Indices) -> Floats:
        return (self.X[rows] - self.shift) * self.factor

    def centers(self, labelled: Indices, ranked: Indices) -> Indices:
        """Distinct rows to put Gaussians on: all, or else an even sample of each kind."""
        labelled, ranked = self._distinct(labelled), self._distinct(np.setdiff1d(ranked, labelled))
        labelled = _evenly(labelled, max(MAX_CENTERS // 2, MAX_CENTERS - len(ranked)))
        return self._distinct(np.r_[labelled, _evenly(ranked, MAX_CENTERS - len(labelled))])

    def _distinct(self, rows: Indices) -> Indices:
        return rows[np.unique(self.key[rows], return_index=True)[1]]


@dataclass(frozen=True, eq=False)
class Basis:
    """Features φ(x) = k(x, centres) @ whitening, such that f = φ · w with w ~ N(0, I) is the
    process with the kernel k(z, z′) = amplitude² · exp(−‖(z − z′) · stretch‖²), on the centres."""

    centers: Indices
    width: float
    stretch: Floats
    amplitude: float
    whitening: Floats
    gaussians: Gaussians
    n_fitted: int  # how many of the stretches were fitted to the data

    def raw(self, X: Floats) -> Floats:
        """k(x, centres), before whitening."""
        return self.gaussians.design(X)[:, 1:]

    def evaluate(self, X: Floats, coef: Floats) -> Floats:
        return self.gaussians.predict(X, self.whitening @ coef)

    def log_prior(self, signal: float, noise: Floats) -> Floats:
        """Up to a constant: log-normal in the width, and Beta(1, ½) in the signal's share of the
        variance, for noise levels that are evenly spaced in their logarithm."""
        signal = max(signal, 1e-12)
        by_share = np.log(signal) + 0.5 * np.log(noise) - 1.5 * np.log(signal + noise)
        by_width = -0.5 * (np.log2(self.width / TYPICAL_WIDTH) / WIDTH_OCTAVES) ** 2
        return by_share + by_width - COST_PER_FEATURE * self.n_fitted


def bases(
    space: Space, centers: Indices, relevance: Floats | None = None, around: float | None = None
) -> Iterator[Basis]:
    """A basis for each width, or those next to `around`, with features scaled by relevance."""
    n_fitted = 0 if relevance is None else int(np.count_nonzero(space.factor))
    relevance = np.ones(len(space.shift)) if relevance is None else relevance
    Z = space.scaled(centers) * relevance
    squared = squareform(pdist(Z, "sqeuclidean"))
    spacing = np.sqrt(np.median(np.where(squared > 0, squared, np.inf).min(axis=1)))
    widths = WIDTHS[np.greater_equal(WIDTHS, min(NARROWEST * spacing, 1.0))]
    if around is not None:
        widths = widths[np.abs(np.log2(widths / min(around, WIDTHS[1]))) < 1.5]
    for width in widths:
        # The cut-off keeps subnormal numbers, which are very slow, out of the factorisation.
        kernel = np.exp(-np.minimum(squared / width**2, 60))
        factor, pivots, rank, _ = lapack.dpstrf(kernel, tol=REDUNDANT)
        kept, stretch = pivots[:rank] - 1, relevance / width
        amplitude = max(1.0, width / np.sqrt(2))  # a wide kernel tends to a line, not to a constant
        whitening = amplitude * lapack.dtrtri(np.triu(factor[:rank, :rank]))[0]
        gaussians = Gaussians(Z[kept] / width, 1.0, space.shift, space.factor * stretch)
        yield Basis(centers[kept], width, stretch, amplitude, whitening, gaussians, n_fitted)


def _evenly(rows: Indices, size: int) -> Indices:
    if len(rows) <= size:
        return rows
    return rows[((np.arange(size) + 0.5) * len(rows) / size).astype(int)]
