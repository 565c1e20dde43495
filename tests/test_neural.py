import numpy as np
import pytest
import reference
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from problems import table, truth
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from rankqp import NeuralRanker
from rankqp.exceptions import NoPairsWarning
from rankqp.metrics import ranking_error
from rankqp.ranking_losses import PairLosses
from rankqp.solvers.neural import penalised


@given(st.integers(0, 2**32), st.sampled_from(["squared", "gamma"]), st.integers(1, 11))
def test_the_objective_is_the_ranking_error_and_has_the_right_gradient(seed, loss, n_hidden):
    rng = np.random.default_rng(seed)
    Z, y, group = rng.normal(size=(18, 2)), rng.integers(0, 5, 18) / 2, rng.integers(0, 2, 18)
    losses = PairLosses(y, group)
    pair_loss = losses.squared if loss == "squared" else lambda f: losses.gamma(f, 0.7)
    objective = penalised(Z, pair_loss, 0.3, n_hidden)
    parameters = rng.normal(size=(4, n_hidden))
    weights, bias, coef = parameters[:2], parameters[2], parameters[3]
    f = 1 / (1 + np.exp(-Z @ weights - bias)) @ coef
    penalty = 0.3 * (np.sum(weights**2) + coef @ coef) / 18
    value, gradient = objective(parameters.ravel())
    assert value == pytest.approx(reference.ranking_error(y, f, loss, 0.7, group) + penalty)
    expected = reference.slopes(lambda flat: objective(flat)[0], parameters.ravel(), step=1e-8)
    assert_allclose(gradient, expected, atol=1e-5)


@pytest.mark.parametrize("loss", ["squared", "gamma"])
def test_it_orders_new_rows_despite_each_groups_offset(rng, loss):
    X, y, _ = table(rng, n_labels=400, n_ranked=0)
    group = X[:, 0] > 0
    y, new = y - 3 * group, rng.normal(size=(500, 3))
    model = NeuralRanker(n_hidden=8, loss=loss).fit(X, y, group=group)
    assert model.score(new, truth(new), group=new[:, 0] > 0) > 0.95
    assert ranking_error(truth(new), model.predict(new)) < 0.1
    assert np.mean(y - model.predict(X)) == pytest.approx(0, abs=1e-9)


def test_the_gamma_loss_lowers_its_own_error(rng):
    X, y, _ = table(rng, n_labels=300, n_ranked=0, noise=0.5)
    squared, gamma = (
        ranking_error(y, NeuralRanker(n_hidden=6, loss=loss).fit(X, y).predict(X), loss="gamma")
        for loss in ("squared", "gamma")
    )
    assert gamma < 0.8 * squared


def test_the_seed_decides_the_result(rng):
    X, y, _ = table(rng)
    first, again, other = (NeuralRanker(random_state=s).fit(X, y).predict(X) for s in (1, 1, 2))
    assert_array_equal(first, again)
    assert (first != other).all()


def test_score_is_one_minus_the_zero_one_error_of_the_labelled_rows(rng):
    X, y, _ = table(rng, noise=1)
    model = NeuralRanker(alpha=3).fit(X, y)
    error = reference.ranking_error(y[:15], model.predict(X[:15]), "zero_one")
    assert 0 < error == pytest.approx(1 - model.score(X, y))


def test_an_early_stop_warns(rng):
    with pytest.warns(ConvergenceWarning, match="still improving after 3 iterations"):
        NeuralRanker(max_iter=3).fit(*table(rng)[:2])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss": "zero_one"}, "loss must be one of"),
        ({"gamma": 0}, "gamma must be a positive"),
        ({"n_hidden": 10**8}, "training 100,000,000 units on 15 rows would take"),
    ],
)
def test_bad_options_are_named(rng, options, message):
    with pytest.raises(ValueError, match=message):
        NeuralRanker(**options).fit(*table(rng)[:2])


def test_one_row_a_group_warns(rng):
    X, y, _ = table(rng)
    with pytest.warns(NoPairsWarning, match="the fit is constant"):
        assert np.ptp(NeuralRanker().fit(X, y, group=np.arange(len(y))).predict(X)) == 0


def test_a_pipeline_is_scored_with_metadata_routing_on(rng):
    X, y, _ = table(rng, n_labels=60, n_ranked=0, noise=1)
    group, (train, test) = np.arange(30) % 2, np.arange(60).reshape(2, 30)
    pipeline = make_pipeline(StandardScaler(), NeuralRanker(n_hidden=2, alpha=3))
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(pipeline, {}, cv=[(train, test)], error_score="raise").fit(X, y)
        grouped = pipeline.fit(X[train], y[train]).score(X[test], y[test], group=group)
    for score, groups in ((search.best_score_, None), (grouped, group)):
        error = reference.ranking_error(
            y[test], pipeline.predict(X[test]), "zero_one", group=groups
        )
        assert score == pytest.approx(1 - error)
