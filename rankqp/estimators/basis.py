"""Where the Gaussians go, and how wide they are. Neither depends on the order of the rows."""

import math

import numpy as np

from rankqp._core.centers import nearest_distances
from rankqp.inputs.checks import Floats

MEANS_ROWS_PER_CENTER = 200
MEANS_TOLERANCE = 1e-4  # on the fall in the mean distance to a centre, over the rows' spread


def k_means(Z: Floats, n_centers: int, rng: np.random.Generator) -> Floats:
    """Lloyd's iterations from a k-means++ start, on a sample if the rows are many.

    scikit-learn's own iterations use OpenMP, after which a forked child can hang.
    """
    from scipy.cluster.vq import kmeans
    from sklearn.cluster import kmeans_plusplus  # slow to import, and not the default

    # Sorting along a generic direction puts the rows in an order of their own.
    varies = np.ptp(Z, axis=0) > 0
    order = np.argsort(np.einsum("ij,j->i", Z[:, varies], rng.normal(size=varies.sum())))
    mean = Z.mean(axis=0)
    Z = Z[rng.permutation(order)[: MEANS_ROWS_PER_CENTER * n_centers]] - mean
    # With more trials, rounding would choose between two rows that are each other's nearest.
    start = kmeans_plusplus(Z, n_centers, random_state=rng.integers(2**31), n_local_trials=1)[0]
    start = np.unique(start, axis=0)
    if len(start) == 1:  # which SciPy could take for a number of centres
        return mean[None]
    return kmeans(Z, start, thresh=MEANS_TOLERANCE * Z.std(), check_finite=False)[0] + mean


def heuristic_width(centers: Floats) -> float:
    """Twice the mean distance from a centre to the nearest other one, so that they overlap."""
    mean = nearest_distances(np.ascontiguousarray(centers)).sum() / len(centers)
    return 2 * float(mean) if math.isfinite(mean) else 1.0
