"""Copies of a row, as a bootstrap or a careless join makes them, are not fresh evidence.

The kernel's short-range term lets replicates share part of their error. Where they agree almost
exactly, the likelihood would grow without bound as the rest of the noise went to 0, so they are
thinned to their effective number (Kish, 1965) first.
"""

import numpy as np

from rankqp.gp.kernels import Kernel, Separation
from rankqp.gp.points import Points, median_deviation
from rankqp.inputs.checks import Floats, Indices

AGREEMENT = 0.004  # replicates that scatter by this many standard deviations correlate by ½


def without_copies(points: Points, values: Floats) -> Indices:
    """The rows to keep, in increasing order."""
    values = (values - np.median(values)) / (median_deviation(values) or 1.0)
    order, kernel = points.sample(len(points), values), Kernel.replicates(points)
    weights = []
    for rows in (order[each] for each in points.blocks()):  # near copies are near in this order
        block = points[rows]
        near = kernel(Separation(block, block)) ** 2
        count = np.maximum(near.sum(axis=1), 1)
        gaps = np.subtract.outer(values[rows], values[rows]).clip(-10, 10)
        scatter = np.einsum("ij,ij,ij->i", near, gaps, gaps) / (2 * (count - 1) + 1e-12)
        correlation = 1 / (1 + (scatter / AGREEMENT**2) ** 2)
        weights.append(1 / (1 + correlation * (count - 1)))
    return np.sort(
        order[np.diff(np.floor(np.cumsum(np.concatenate(weights)) + 0.499), prepend=0) > 0]
    )
