"""Whole fits and model selection, against scikit-learn."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV

from bench.problems import table
from rankqp import LabelledKFold, Ranking, RBFRankRegressor, RBFRankRegressorCV


def test_ranking_from_a_million_scores(duel):
    scores = table(10**6, n_labels=0)[2]
    group = "Ranking.from_scores, a million rows, against np.argsort"
    duel(group, lambda: Ranking.from_scores(scores), lambda: np.argsort(scores), 9)


def test_whole_fit_at_the_papers_size(duel):
    X, y, scores = table(20, n_labels=20)
    model = RBFRankRegressor(n_centers=10)
    group = "whole fit, 20 labels and 20 ranked rows, against Ridge on the labels"
    duel(group, lambda: model.fit(X, y, scores), lambda: Ridge().fit(X[:20], y[:20]), 501)
    assert model.solution_.converged


@pytest.mark.parametrize("p", [1000, 100_000, 10**6])
@pytest.mark.parametrize("loss", ["hinge", "logistic"])
def test_whole_fit_from_raw_arrays(race, loss, p):
    data, model = table(p), RBFRankRegressor(loss=loss)
    race(f"whole fit, {loss}, {p:,} ranked", "rankqp", lambda: model.fit(*data), 3)
    assert model.solution_.converged


@pytest.mark.parametrize("name", ["rankqp", "GridSearchCV"])
@pytest.mark.parametrize("loss", ["hinge", "logistic"])
def test_search_at_the_papers_size(race, loss, name):
    X, y, scores = table(20, n_labels=20)
    ranking, fixed = Ranking.from_scores(scores), {"centers": X[::4], "width": 3, "scale": False}
    ours = RBFRankRegressorCV(loss=loss, **fixed).fit(X, y, ranking=ranking)
    expected = ours.cv_results_
    search = (
        ours
        if name == "rankqp"
        else GridSearchCV(
            RBFRankRegressor(loss=loss, **fixed),
            {key: np.unique(expected[f"param_{key}"]) for key in ("alpha", "rank_weight")},
            cv=LabelledKFold(10),
            scoring="neg_mean_squared_error",
        )
    )
    race(f"10 × 10 × 10-fold search, {loss}", name, lambda: search.fit(X, y, ranking=ranking), 3)
    found = search.cv_results_["mean_test_score"]
    assert found == pytest.approx(expected["mean_test_score"], rel=1e-3)
