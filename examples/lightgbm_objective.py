"""Boosted trees on the same objective: squared error on the labels plus `pairwise_loss`.

The data is synthetic: Friedman's first function, with 30 rows measured and 2,000 only ranked.
"""

import lightgbm
import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import make_friedman1

from rankqp import Ranking, pairwise_loss

Floats = NDArray[np.float64]
RANK_WEIGHT, MARGIN = 0.05, 0.3  # the margin is in standard deviations of the labels


def boosted(X: Floats, y: Floats, ranking: Ranking, new: Floats) -> Floats:
    """Predictions for the new rows."""
    labelled, mean, spread = ~np.isnan(y), np.nanmean(y), np.nanstd(y)
    target = (y - mean) / spread

    def objective(f: Floats, _: lightgbm.Dataset) -> tuple[Floats, Floats]:
        _, slope, bend = pairwise_loss(f, ranking, loss="logistic", margin=MARGIN, hessian=True)
        residual = np.where(labelled, f - target, 0)
        return residual + RANK_WEIGHT * slope, labelled + RANK_WEIGHT * bend

    options = {"objective": objective, "num_leaves": 8, "min_data_in_leaf": 5, "verbose": -1}
    trees = lightgbm.train(options | {"num_threads": 1}, lightgbm.Dataset(X, np.zeros(len(X))), 150)
    return mean + spread * np.asarray(trees.predict(new))


def main() -> None:
    X, target = make_friedman1(3030, noise=1, random_state=0)
    X, new, target, truth = X[:2030], X[2030:], target[:2030], target[2030:]
    y = np.where(np.arange(len(X)) < 30, target, np.nan)
    fits = {
        "labels alone": boosted(X[:30], y[:30], Ranking.from_pairs([], 30), new),
        "with the ranking": boosted(X, y, Ranking.from_scores(target), new),
    }
    for name, predicted in fits.items():
        print(f"Test error, {name}: {np.mean((predicted - truth) ** 2):.2f}")


if __name__ == "__main__":
    main()
