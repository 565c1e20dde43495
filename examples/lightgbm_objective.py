"""Boosted trees learn a ranking, and a line through a few labels turns their scores into y.

The data is synthetic: Friedman's first function, with 2,000 rows ranked and 30 of them measured.
"""

import lightgbm
import numpy as np
from sklearn.datasets import make_friedman1

from rankqp import BoostingObjective

TREES = {"num_leaves": 8, "min_data_in_leaf": 5, "num_threads": 1, "verbose": -1}


def main() -> None:
    X, target = make_friedman1(3000, noise=1, random_state=0)
    X, new, ranking, truth = X[:2000], X[2000:], target[:2000], target[2000:]
    measured, y = X[:30], target[:30]

    alone = lightgbm.train(TREES, lightgbm.Dataset(measured, y), 300)
    options = TREES | {"objective": BoostingObjective(ranking)}
    ranker = lightgbm.train(options, lightgbm.Dataset(X, np.zeros(len(X))), 300)
    line = np.polynomial.Polynomial.fit(ranker.predict(measured), y, 1)

    fits = {"labels alone": alone.predict(new), "with the ranking": line(ranker.predict(new))}
    for name, predicted in fits.items():
        print(f"Test error, {name}: {np.mean((predicted - truth) ** 2):.2f}")


if __name__ == "__main__":
    main()
