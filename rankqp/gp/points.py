"""A table's rows as points: numbers on one scale, categories as codes, and fingerprints."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from rankqp.inputs.checks import Floats, Indices
from rankqp.inputs.columns import Cells

GRID, STEP = np.linspace(-5, 5, 41, retstep=True)  # standardised values; any beyond are clipped
UNCAPPED = 1e300
BLOCK = 512
TRIM = 0.1  # normal scores span the quantiles from this to 1 less this, or even data would bend
WINSORISED = 0.05  # the share at each end that cannot inflate a column's scale


@dataclass(frozen=True, eq=False)
class Points:
    coordinates: Floats
    caps: Floats  # per column: the most that a squared difference counts.
    fingerprints: Any  # a CSR array, or None

    def __len__(self) -> int:
        return len(self.coordinates)

    def __getitem__(self, rows: Any) -> Points:
        fingerprints = None if self.fingerprints is None else self.fingerprints[rows]
        return Points(self.coordinates[rows], self.caps, fingerprints)

    @property
    def n_columns(self) -> int:
        return len(self.caps) + (0 if self.fingerprints is None else self.fingerprints.shape[1])

    @property
    def shares(self) -> Floats:
        """Each column's prior share of the distance. A fingerprint, last, equals all the others."""
        shares = np.ones(len(self.caps))
        if self.fingerprints is not None:
            shares = np.append(shares, max(len(shares), 1))
        return shares / shares.sum()

    @cached_property
    def squared_norms(self) -> Floats:
        """Of the fingerprints."""
        rows = np.repeat(np.arange(len(self)), np.diff(self.fingerprints.indptr))
        return np.bincount(rows, self.fingerprints.data**2, len(self)).astype(float)

    def blocks(self) -> list[slice]:
        """Successive rows, few enough that their kernel values stay in the cache."""
        return [slice(start, start + BLOCK) for start in range(0, max(len(self), 1), BLOCK)]

    def sample(self, size: int, values: Floats | float) -> Indices:
        """Up to `size` rows, spread evenly along a projection, whatever order they came in."""
        # sin(j²) has no small rational relations, so distinct rows get distinct keys.
        key = np.einsum("ij,j", self.coordinates, np.sin(np.arange(1.0, len(self.caps) + 1) ** 2))
        if (bits := self.fingerprints) is not None:
            key += bits @ np.sin(np.arange(1.0, bits.shape[1] + 1) ** 2)
        order = np.argsort(key + 1e-7 * values)  # the values tell equal rows apart
        if len(order) <= size:
            return order
        return order[(2 * np.arange(size) + 1) * len(order) // (2 * size)]


class InputScaling(NamedTuple):
    """A number becomes the mean of its standardised value and its normal score, which keeps the
    spacing of the bulk and draws in a long tail. A gap goes to the middle, and sets a flag."""

    middle: Floats
    factor: Floats
    warped_grid: Floats  # [column, GRID]
    gap_columns: Indices
    fingerprint_units: Floats  # each column's largest size; empty if all are bits

    @classmethod
    def of(cls, cells: Cells) -> InputScaling:
        numbers, bits, units = cells.numbers, cells.fingerprints, np.zeros(0)
        if bits is not None and (bits.data != 1).any():
            units = np.ravel(abs(bits).max(axis=0).toarray())
            units[units == 0] = 1
        middle, factor = np.zeros((2, numbers.shape[1]))
        warped = np.zeros((numbers.shape[1], len(GRID)))
        for j, column in enumerate(numbers.T):
            values = np.sort(column[column == column])
            if len(values) and (unit := robust_spread(values)):
                middle[j], factor[j] = np.median(values), 1 / unit
                warped[j] = _warp((values - middle[j]) / unit)
        return cls(middle, factor, warped, np.flatnonzero(np.isnan(numbers).any(axis=0)), units)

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


def robust_spread(ordered: Floats) -> float:
    """The winsorised standard deviation of sorted values, or 0 if they differ only by rounding.

    It is at least half of a typical departure from the median, so a rare flag stays small.
    """
    size = max(abs(ordered[0]), abs(ordered[-1]))
    if size < 1e-200:  # dividing by less could overflow
        return 0.0
    departures = (ordered - np.median(ordered)) / size
    rounding = 4 * np.finfo(float).eps * np.abs(ordered) / size
    distinct = np.abs(departures[np.abs(departures) > rounding])
    if not len(distinct):
        return 0.0
    end = min(int(WINSORISED * len(ordered)) + 1, (len(ordered) - 1) // 4)
    spread = departures.clip(departures[end], departures[-1 - end]).std()
    return float(size * max(spread, np.median(distinct) / 2))


def median_deviation(values: Floats) -> float:
    """For normal values, their standard deviation. Those that equal the median are passed over."""
    departures = np.abs(values - np.median(values))
    departures = departures[departures > 1e-200]
    return 1.4826 * float(np.median(departures)) if len(departures) else 0.0


def _warp(ordered: Floats) -> Floats:
    """At GRID. Ranks are smoothed over one step of it, so near ties stay near."""
    ordered = ordered.clip(GRID[0], GRID[-1])
    edges = np.append(GRID - STEP / 2, GRID[-1] + STEP / 2)
    at = np.searchsorted(ordered, edges)
    area = edges * at - np.append(0, np.cumsum(ordered))[at]  # the integral of the rank
    scores = (np.diff(area) / STEP + 0.5) / (len(ordered) + 1)
    scores = ndtri(TRIM + (1 - 2 * TRIM) * scores)
    scores /= np.interp(ordered, GRID, scores).std()
    own = np.interp(ordered, GRID, scores)
    # A flag's scores would give it unit variance again.
    return (GRID + scores * min(1, ordered.std() / own.std())) / 2
