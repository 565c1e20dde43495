"""Twenty measurements, with and without the order of 200 other patients.

The data is the diabetes study of Efron, Hastie, Johnstone and Tibshirani (2004), which ships with
scikit-learn. Errors are averaged over random splits.
"""

import numpy as np
from sklearn.datasets import load_diabetes

from rankqp import RankPriorRegressor

N_MEASURED, N_RANKED, N_SPLITS = 20, 200, 20


def main() -> None:
    X, progression = load_diabetes(return_X_y=True)
    rng = np.random.default_rng(0)
    errors = []
    for _ in range(N_SPLITS):
        train, test = np.split(rng.permutation(len(X)), [N_MEASURED + N_RANKED])
        measured = np.arange(len(train)) < N_MEASURED
        y = np.where(measured, progression[train], np.nan)
        scores = np.where(measured, np.nan, progression[train])  # only their order is used
        alone = RankPriorRegressor().fit(X[train], y)
        ranked = RankPriorRegressor().fit(X[train], y, ranking=scores)
        predicted = np.array([alone.predict(X[test]), ranked.predict(X[test])])
        errors.append(np.mean((predicted - progression[test]) ** 2, axis=1))

    without, with_ranking = np.mean(errors, axis=0)
    print(f"Diabetes: mean squared error on {len(test)} unseen patients, over {N_SPLITS} splits")
    print(f"  {N_MEASURED} measurements alone      {without:5.0f}")
    print(f"  with a ranking of {N_RANKED} more  {with_ranking:4.0f}", end="")
    print(f"  ({with_ranking / without - 1:+.0%})\n\nThe last fit's report:\n{ranked.report_}")


if __name__ == "__main__":
    main()
