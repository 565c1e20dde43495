"""Where the Gaussians go, and how wide they are. Neither depends on the order of the rows."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.vq import vq
from scipy.spatial.distance import cdist

from rankqp.inputs.checks import Floats

MEANS_ROWS_PER_CENTER = 200
MEANS_ITERATIONS = 25


def k_center(Z: Floats, n_centers: int) -> Floats:
    """Gonzalez's greedy rule: start nearest the mean, and keep adding the farthest row.

    Any prefix of the result is the answer for that many centres. It ends early if the distinct
    rows run out.
    """
    to_mean = _squared_distances(Z, Z.mean(axis=0))
    chosen = [_first_of(Z, to_mean <= to_mean.min() * (1 + 1e-9))]
    distance = _squared_distances(Z, chosen[0])
    negligible = 1e-20 * distance.max()
    while len(chosen) < n_centers and (farthest := distance.max()) > negligible:
        chosen.append(_first_of(Z, distance >= farthest * (1 - 1e-9)))
        np.minimum(distance, _squared_distances(Z, chosen[-1]), out=distance)
    return np.array(chosen)


def k_means(Z: Floats, n_centers: int, rng: np.random.Generator) -> Floats:
    """Lloyd's iterations from a k-means++ start, on a sample if the rows are many."""
    # Sorting along a generic direction puts the rows in an order of their own.
    varies = np.ptp(Z, axis=0) > 0
    order = np.argsort(np.einsum("ij,j->i", Z[:, varies], rng.normal(size=varies.sum())))
    mean = Z.mean(axis=0)
    Z = Z[rng.permutation(order)[: MEANS_ROWS_PER_CENTER * n_centers]] - mean
    chosen, distance = [Z[0]], _squared_distances(Z, Z[0])
    while len(chosen) < n_centers and distance.any():
        chosen.append(Z[rng.choice(len(Z), p=distance / distance.sum())])
        np.minimum(distance, _squared_distances(Z, chosen[-1]), out=distance)
    centers = np.array(chosen)
    for _ in range(MEANS_ITERATIONS):
        nearest = vq(Z, centers, check_finite=False)[0]
        sizes, sums = np.bincount(nearest, minlength=len(centers)), np.zeros_like(centers)
        np.add.at(sums, nearest, Z)
        np.divide(sums, sizes[:, None], out=centers, where=sizes[:, None] > 0)
    return centers + mean


def heuristic_width(centers: Floats) -> float:
    """Twice the mean distance from a centre to the nearest other one, so that they overlap."""
    distances = (_squared_distances(centers, center) for center in centers)
    nearest = [np.sqrt(others[others > 0].min()) for others in distances if others.any()]
    return 2 * float(np.mean(nearest)) if nearest else 1.0


def _squared_distances(Z: Floats, point: Floats) -> Floats:
    return cdist(point[None], Z, "sqeuclidean")[0]


def _first_of(Z: Floats, tied: NDArray[np.bool_]) -> Floats:
    """Of the rows that tie to within rounding, the first in lexical order."""
    rows = Z[tied]
    for column in range(Z.shape[1] if len(rows) > 1 else 0):
        rows = rows[rows[:, column] == rows[:, column].min()]
    return rows[0]
