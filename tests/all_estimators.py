"""Every estimator, with settings that keep the tests quick, behind one way to fit them."""

import numpy as np
import pytest

from rankqp import NeuralRanker, RankPriorRegressor, RBFRankRegressor, RBFRankRegressorCV

REGRESSORS = {
    "hinge": lambda: RBFRankRegressor(n_centers=12),
    "logistic": lambda: RBFRankRegressor(
        n_centers=12, loss="logistic", centers="k-means", tol=1e-14
    ),
    "search": lambda: RBFRankRegressorCV(n_centers=[6], alphas=[0.1, 1], rank_weights=[1, 3], cv=3),
    "prior": RankPriorRegressor,
}
ESTIMATORS = REGRESSORS | {"neural": lambda: NeuralRanker(n_hidden=3, alpha=1, tol=1e-12)}

each_regressor = pytest.mark.parametrize("name", REGRESSORS)
each_estimator = pytest.mark.parametrize("name", ESTIMATORS)


def fitted(name, X, y, ranking=None):
    """NeuralRanker is fitted to the labels alone."""
    model = ESTIMATORS[name]()
    return model.fit(X, y) if name == "neural" else model.fit(X, y, ranking=ranking)


def predictions(name, X, y, ranking=None):
    return fitted(name, X, y, ranking).predict(X)


def assert_same(found, expected, atol=1e-5):
    np.testing.assert_allclose(found, expected, rtol=0, atol=atol, equal_nan=False)
