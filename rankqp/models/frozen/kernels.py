"""Version 2's rows as points, and its covariance functions between them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rankqp._core.separation import sum_over_columns
from rankqp.inputs.checks import Floats, Indices
from rankqp.inputs.columns import Cells

GRID, STEP = np.linspace(-5, 5, 41, retstep=True)  # standardised values; any beyond are clipped
UNCAPPED = 1e300


@dataclass(frozen=True, eq=False)
class Points:
    coordinates: Floats
    caps: Floats  # per column: the most that a squared difference counts
    fingerprints: Any  # a CSR array, or None

    def __len__(self) -> int:
        return len(self.coordinates)

    @cached_property
    def squared_norms(self) -> Floats:
        """Of the fingerprints."""
        rows = np.repeat(np.arange(len(self)), np.diff(self.fingerprints.indptr))
        return np.bincount(rows, self.fingerprints.data**2, len(self)).astype(float)


class InputScaling(NamedTuple):
    """A number is standardised and then warped. A gap goes to the middle, and sets a flag."""

    middle: Floats
    factor: Floats
    warped_grid: Floats  # [column, GRID]
    gap_columns: Indices
    fingerprint_units: Floats  # each column's largest size; empty if all are bits

    def points(self, cells: Cells) -> Points:
        varying = np.flatnonzero(self.factor)
        numbers = (cells.numbers[:, varying] - self.middle[varying]) * self.factor[varying]
        place = (np.nan_to_num(numbers).clip(GRID[0], GRID[-1]) - GRID[0]) / STEP
        left = place.astype(np.int64).clip(max=len(GRID) - 2)
        low, high = self.warped_grid[varying, left], self.warped_grid[varying, left + 1]
        codes = np.hstack([cells.categories, np.isnan(cells.numbers[:, self.gap_columns])])
        # Two standard normal values differ by 2 in mean square, and so do two categories.
        caps = np.repeat([UNCAPPED, 2.0], [len(varying), codes.shape[1]])
        coordinates = np.hstack([low + (place - left) * (high - low), 2 * codes])
        bits = cells.fingerprints
        if len(self.fingerprint_units):
            bits = bits.copy()
            bits.data /= self.fingerprint_units[bits.indices]
        return Points(np.ascontiguousarray(coordinates), caps, bits)


class Separation:
    """δ_j(a, b) between two sets of points, for each column j.

    It is a squared difference, 2 for unequal categories, or 2 − 2T for fingerprints, with T
    Tanimoto's similarity. A column's own correlation is 1 / (1 + δ), or T.
    """

    def __init__(self, points: Points, others: Points) -> None:
        self.points, self.others = points, others
        self.shape = len(points), len(others)
        self._by_column = np.ascontiguousarray(others.coordinates.T)

    def total(self, weights: Floats, *, correlations: bool = False) -> Floats:
        """[a, b]: Σ_j weights_j · δ_j, or the same sum of the columns' correlations."""
        own, caps = self.points.coordinates, self.points.caps
        total = sum_over_columns(own, self._by_column, caps, weights[: len(caps)], correlations)
        if self.points.fingerprints is not None:
            total += weights[-1] * (self._tanimoto if correlations else 2 - 2 * self._tanimoto)
        return total

    @cached_property
    def _tanimoto(self) -> Floats:
        shared = (self.points.fingerprints @ self.others.fingerprints.T).toarray()
        union = np.add.outer(self.points.squared_norms, self.others.squared_norms) - shared
        return np.divide(shared, union, out=np.ones_like(shared), where=union > 0)


class Cauchy(NamedTuple):
    variance: float
    weights: Floats

    def correlation(self, separation: Separation) -> Floats:
        result = separation.total(self.weights)
        result += 1
        return np.reciprocal(result, out=result)


class Replicates(Cauchy):
    def correlation(self, separation: Separation) -> Floats:
        return np.square(super().correlation(separation))


class MainEffects(NamedTuple):
    variance: float
    weights: Floats

    def correlation(self, separation: Separation) -> Floats:
        return separation.total(self.weights / self.weights.sum(), correlations=True)


class Kernel(NamedTuple):
    terms: tuple[Cauchy | MainEffects, ...]

    @property
    def variance(self) -> float:
        return sum(term.variance for term in self.terms)

    def __call__(self, separation: Separation) -> Floats:
        total = np.zeros(separation.shape)
        for term in self.terms:
            part = term.correlation(separation)
            total += np.multiply(part, term.variance, out=part)
        return total
