"""Puts a table's columns on one scale."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import ndtri

from rankqp.gp.process.linalg import dot
from rankqp.gp.process.points import Points
from rankqp.inputs.checks import Floats, Indices
from rankqp.inputs.columns import Cells

WINSORISED = 0.05  # the share at each end that cannot inflate a column's scale
STRAIGHT = 1e6  # in standard deviations: over a width so great, asinh is a line
RAW_LIMIT = 6.0  # standard deviations, at which a bent column's unbent copy stops
N_QUANTILES = 101
WIDTH_QUANTILES = [2, 10, 25, 50, 75, 95]


class Warps(NamedTuple):
    """x ↦ (asinh((x − anchor) / width) − shift) · factor: a line near the anchor, and a logarithm
    far from it (Johnson, 1949)."""

    anchor: Floats
    width: Floats
    shift: Floats
    factor: Floats

    def __call__(self, x: Floats) -> Floats:
        return (np.arcsinh((x - self.anchor) / self.width) - self.shift) * self.factor


def normalising_warps(values: Floats, bend: float) -> list[tuple[float, ...]]:
    """The straight warp, then a bent one if that makes the values more normal. None if they tie."""
    ordered = np.sort(values[values == values])
    if not len(ordered) or not (unit := robust_spread(ordered)):
        return []
    middle = ordered[len(ordered) // 2]
    straight = (middle, STRAIGHT * unit, 0.0, STRAIGHT)
    x = (ordered[np.arange(N_QUANTILES) * (len(ordered) - 1) // (N_QUANTILES - 1)] - middle) / unit
    anchors = np.r_[0, 0, 0, 0, np.repeat(x[[0, -1]], len(WIDTH_QUANTILES))]
    rises = x[WIDTH_QUANTILES] - x[0], x[-1] - x[::-1][WIDTH_QUANTILES]
    widths = np.concatenate([[STRAIGHT, 3, 1.5, 0.7], *rises])
    widths[widths < 1e-100] = STRAIGHT
    curves = np.arcsinh((x - anchors[:, None]) / widths[:, None])
    centred = curves - curves.mean(axis=1, keepdims=True)
    scores = ndtri((np.searchsorted(x, x) + np.searchsorted(x, x, "right")) / (2 * len(x)))
    fit = (centred @ scores / len(x)) ** 2 / (centred.var(axis=1) * scores.var() + 1e-300)
    fit[0] += bend * (1 + N_QUANTILES / len(ordered))  # a short column is skewed by chance
    if not (best := int(np.argmax(fit.round(9)))):
        return [straight]
    shift, spread = np.median(curves[best]), robust_spread(curves[best]) or 1.0
    return [straight, (middle + unit * anchors[best], unit * widths[best], shift, 1 / spread)]


class Scaling(NamedTuple):
    """A skewed number gives two coordinates, bent and straight, and the fit chooses between them.
    A gap goes to the middle, and is marked like a category. Past the fitted rows, a coordinate
    levels off over the distance `reach`."""

    columns: Indices  # of each coordinate, among the numbers
    warps: Warps
    limits: Floats
    extent: Floats  # [(low, high), coordinate], of the fitted rows
    reach: float
    flag_units: Floats
    n_levels: Indices  # of each category
    gap_columns: Indices  # among the numbers, and then the flags

    @classmethod
    def of(cls, cells: Cells, bend: float) -> Scaling:
        coordinates: list[tuple[float, ...]] = []
        # Many copies of one row must not make the others look like a tail.
        keys = dot(
            np.nan_to_num(cells.numbers), np.sin(np.arange(1.0, cells.numbers.shape[1] + 1) ** 2)
        )
        for j, column in enumerate(cells.numbers[np.unique(keys, return_index=True)[1]].T):
            views = normalising_warps(column, bend)
            for (*warp, factor), limit in zip(views[::-1], (STRAIGHT, RAW_LIMIT), strict=False):
                coordinates.append((j, *warp, *np.array([factor, limit]) / np.sqrt(len(views))))
        columns, *parameters, limits = np.reshape(coordinates, (-1, 6)).T
        flags = _flags(cells)
        units = np.full(flags.shape[1], 1e-200)
        np.fmax.at(units, flags.indices, np.abs(flags.data))
        gaps, n_levels = np.unique(_gaps(cells, flags).indices), cells.categories.max(axis=0) + 1
        columns, warps = columns.astype(np.int64), Warps(*parameters)
        ends = [end.reduce(cells.numbers, axis=0)[columns] for end in (np.fmin, np.fmax)]
        extent = warps(np.array(ends)).clip(-limits, limits)
        return cls(columns, warps, limits, extent, 1.0, units, n_levels, gaps)

    def points(self, cells: Cells) -> Points:
        numbers = self.warps(cells.numbers[:, self.columns]).clip(-self.limits, self.limits)
        flags, n_rows = _flags(cells), cells.n_rows
        values = np.nan_to_num(flags.data / self.flag_units[flags.indices]).clip(-1, 1)
        # A new category's code of −1 takes a spare column, which no fitted row shares.
        bounds = np.cumsum(np.r_[0, self.n_levels + 1])
        hot = (bounds[:-1] + cells.categories % (self.n_levels + 1)).ravel()
        levels = csr_array(
            (np.ones(len(hot)), hot, len(self.n_levels) * np.arange(n_rows + 1)),
            (n_rows, bounds[-1]),
        )
        if len(self.gap_columns):
            levels = hstack([levels, _gaps(cells, flags)[:, self.gap_columns]], format="csr")
        numbers = np.ascontiguousarray(np.nan_to_num(numbers, copy=False))
        flags = csr_array((values, flags.indices, flags.indptr), flags.shape)
        return Points(numbers, flags, levels)

    def levelled(self, points: Points) -> tuple[Points, Floats]:
        """Also the most that was levelled off any coordinate of each row, squeezed into [0, 1)."""
        inside = points.numbers.clip(*self.extent)
        numbers = inside + self.reach * np.tanh((points.numbers - inside) / self.reach)
        lost = np.abs(points.numbers - numbers).max(axis=1, initial=0)
        return points._replace(numbers=numbers), lost / (1 + lost)

    def owners(self) -> tuple[Indices, Indices, Indices]:
        """For each block of points, which relevance each column has. A category's levels share."""
        sizes = np.r_[self.n_levels + 1, np.ones(len(self.gap_columns), np.int64)]
        own = np.arange(len(self.columns)), np.arange(len(self.flag_units))
        return *own, np.repeat(np.arange(len(sizes)), sizes)


def _flags(cells: Cells) -> Any:
    return csr_array((cells.n_rows, 0)) if cells.fingerprints is None else cells.fingerprints


def _gaps(cells: Cells, flags: Any) -> Any:
    """A row's missing flags together weigh as one gap, as when a molecule did not parse."""
    rows = np.repeat(np.arange(cells.n_rows), np.diff(flags.indptr))[np.isnan(flags.data)]
    sizes = np.bincount(rows)[rows] ** -0.5
    in_flags = csr_array((sizes, (rows, flags.indices[np.isnan(flags.data)])), flags.shape)
    return hstack([csr_array(np.isnan(cells.numbers), dtype=float), in_flags], format="csr")


def robust_spread(ordered: Floats) -> float:
    """The winsorised standard deviation of sorted values, or 0 if they differ only by rounding.

    It is at least half of a typical departure from the median, so a rare value stays small.
    """
    size = max(abs(ordered[0]), abs(ordered[-1]))
    if size < 1e-200:  # dividing by less could overflow
        return 0.0
    departures = (ordered - ordered[len(ordered) // 2]) / size
    rounding = 4 * np.finfo(float).eps * np.abs(ordered) / size
    distinct = np.abs(departures[np.abs(departures) > rounding])
    if not len(distinct):
        return 0.0
    end = min(int(WINSORISED * len(ordered)) + 1, (len(ordered) - 1) // 4)
    spread = departures.clip(departures[end], departures[-1 - end]).std()
    return float(size * max(spread, np.median(distinct) / 2))
