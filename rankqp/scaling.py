"""Standardising, so that a fit does not depend on the units of X or y."""

import numpy as np

from rankqp._core.moments import means_and_spreads, trimmed_spreads
from rankqp.inputs.checks import Floats

FAR = 3.0  # standard deviations; at most a ninth of any column lies further out
MOST_INFLATION = 5.0  # of a column's standard deviation by those cells, before they are outliers


def mean_and_spread(values: Floats) -> tuple[Floats, Floats]:
    """Along the first axis. A spread that is only rounding, as in 0.3 and 0.1 + 0.2, is zero."""
    mean, spread = means_and_spreads(np.asarray(values, float).reshape(len(values), -1))
    return mean.reshape(values.shape[1:])[()], spread.reshape(values.shape[1:])[()]


def feature_scaling(X: Floats) -> tuple[Floats, Floats]:
    """(shift, factor) that standardise X. A constant column has factor 0, and so no effect."""
    mean, spread = means_and_spreads(X)
    return mean, 1 / np.where(spread > 0, spread, np.inf)


def label_scaling(y: Floats, weight: Floats | None = None) -> tuple[float, float]:
    """The labels' mean and standard deviation. Equal labels fix no scale, and keep their units."""
    mean, spread = means_and_spreads(y[y == y][:, None])
    if weight is not None and spread:
        z, weight = (y[y == y] - mean) / spread, weight[y == y]
        shift = np.average(z, weights=weight)
        mean += spread * shift
        spread *= np.sqrt(np.average((z - shift) ** 2, weights=weight))
    return mean.item(), spread.item() or 1.0


def dominant_cell(X: Floats, shift: Floats, factor: Floats) -> tuple[int, int] | None:
    """(row, column) of the farthest cell in a column whose spread a few cells make, if any."""
    rest = trimmed_spreads(X, shift, factor, FAR).tolist()
    for column, spread in enumerate(rest):
        if 0 < spread < 1 / MOST_INFLATION:
            return int(np.argmax(np.abs(X[:, column] - shift[column]))), column
    return None
