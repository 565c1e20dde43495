"""Standardising, so that a fit does not depend on the units of X or y."""

import numpy as np

from rankqp.inputs.checks import Floats


def mean_and_spread(values: Floats) -> tuple[Floats, Floats]:
    """Along the first axis. A spread that is only rounding, as in 0.3 and 0.1 + 0.2, is zero."""
    size = np.maximum(np.abs(values.min(axis=0)), np.abs(values.max(axis=0)))
    unit = np.where(size > 1e-290, size, np.inf)  # keeps tiny values' squares from underflowing
    relative = (values - values[0]) / unit
    spread = relative.std(axis=0)
    varies = np.ptp(relative, axis=0) > 4 * np.finfo(float).eps
    return values[0] + size * relative.mean(axis=0), size * spread * varies


def feature_scaling(X: Floats) -> tuple[Floats, Floats]:
    """(shift, factor) that standardise X. A constant column has factor 0, and so no effect."""
    mean, spread = mean_and_spread(X)
    return mean, 1 / np.where(spread > 0, spread, np.inf)


def label_scaling(y: Floats) -> tuple[float, float]:
    """The labels' mean and standard deviation. Equal labels fix no scale, and keep their units."""
    mean, spread = mean_and_spread(y[~np.isnan(y)])
    return float(mean), float(spread) or 1.0
