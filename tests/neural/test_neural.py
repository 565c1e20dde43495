import io

import numpy as np
import pytest
import reference
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from problems import table, truth
from scipy.special import expit
from sklearn.datasets import make_friedman1
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import rankqp
from rankqp import NeuralRanker, Ranking, RBFRankRegressor
from rankqp.exceptions import NoPairsWarning
from rankqp.metrics import ranking_error
from rankqp.neural.tasks import GapTask


@given(st.integers(0, 2**32), st.sampled_from(["squared", "gamma"]), st.integers(1, 11))
def test_the_objective_is_the_ranking_error_and_has_the_right_gradient(seed, loss, n_hidden):
    rng = np.random.default_rng(seed)
    Z, y, group = rng.normal(size=(18, 2)), rng.integers(0, 5, 18) / 2, rng.integers(0, 2, 18)
    objective = GapTask(Z, y, group, None if loss == "squared" else 0.7).objective(n_hidden)
    objective.penalty = 0.3 / 18
    parameters = rng.normal(size=(4, n_hidden))
    weights, bias, coef = parameters[:2], parameters[2], parameters[3]
    f = 1 / (1 + np.exp(-Z @ weights - bias)) @ coef
    penalty = 0.3 * (np.sum(weights**2) + coef @ coef) / 18
    value, gradient = objective.at(parameters)
    assert value == pytest.approx(reference.ranking_error(y, f, loss, 0.7, group) + penalty)
    expected = reference.slopes(
        lambda flat: objective.at(flat.reshape(4, -1))[0], parameters.ravel(), step=1e-8
    )
    assert_allclose(gradient.ravel(), expected, atol=1e-5)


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


@pytest.mark.parametrize("n_hidden", [1, 7, 32, 47])
def test_every_tile_gives_the_dense_formulas(rng, vector_level, n_hidden):
    Z, y = rng.normal(size=(203, 13)), rng.normal(size=203)
    parameters = rng.normal(size=(15, n_hidden)) * np.geomspace(0.1, 100, n_hidden)
    hidden, coef = expit(Z @ parameters[:-2] + parameters[-2]), parameters[-1]
    error = hidden @ coef - y
    slope = 4 * (error - error.mean()) / 202
    inputs = slope[:, None] * coef * hidden * (1 - hidden)
    value, gradient = GapTask(Z, y, None).objective(n_hidden).at(parameters)
    assert value == pytest.approx(2 * error.var(ddof=1), rel=1e-13)
    assert_allclose(gradient, np.vstack([Z.T @ inputs, inputs.sum(0), slope @ hidden]), atol=1e-9)


def stored(model):
    file = io.BytesIO()
    model.save(file)
    return rankqp.load(io.BytesIO(file.getvalue()))


def test_an_explicit_alpha_is_the_penalty_of_the_objective(rng):
    X, y, _ = table(rng, n_labels=80, n_ranked=0)
    model = NeuralRanker(alpha=0.7).fit(X, y)
    saved = stored(model)
    squares = np.sum(saved.weights**2) + np.sum((saved.coef / y.std()) ** 2)
    error = reference.ranking_error(y / y.std(), model.predict(X) / y.std(), "squared")
    assert (model.alpha_, model.objective_) == (0.7, pytest.approx(error + 0.7 * squares / 80))


def test_with_a_ranking_it_is_stationary_for_qus_objective(rng):
    X, y, scores = table(rng)
    options = {"n_hidden": 3, "alpha": 0.2, "rank_weight": 0.4, "margin": 0.6, "tol": 1e-14}
    model = NeuralRanker(**options).fit(X, y, ranking=scores)
    saved, spread, pairs = stored(model), np.nanstd(y), reference.score_pairs(scores)

    def objective(flat):
        (*weights, bias, coef), Z = flat[1:].reshape(5, 3), (X - X.mean(0)) / X.std(0)
        f = flat[0] + expit(Z @ weights + bias) @ coef
        squares = np.nansum((y / spread - f) ** 2) + 0.2 * (
            np.sum(np.square(weights)) + coef @ coef
        )
        return squares / 2 + 0.4 * reference.pair_loss(f, pairs, "logistic", 0.6)[0]

    found = np.r_[saved.intercept / spread, saved.weights.ravel(), saved.bias, saved.coef / spread]
    assert_allclose(reference.slopes(objective, found), 0, atol=1e-4)
    assert model.objective_ == pytest.approx(objective(found) / (15 + 0.4 * pairs[2].sum()))


def test_few_labels_and_a_long_ranking_beat_the_rbf_network():
    X, target = make_friedman1(2000, noise=1, random_state=7)
    y = np.where(np.arange(1000) < 30, target[:1000], np.nan)
    ours, rbf = (
        np.mean((kind().fit(X[:1000], y, ranking=target[:1000]).predict(X) - target)[1000:] ** 2)
        for kind in (NeuralRanker, RBFRankRegressor)
    )
    assert ours < rbf / 2


def test_votes_alone_order_new_rows(rng):
    X, new, pairs = rng.normal(size=(300, 3)), rng.normal(size=(300, 3)), rng.integers(1, 300, 3000)
    pairs = np.c_[np.arange(3000), np.arange(3000) + pairs] % 300
    pairs = np.where(np.diff(truth(X)[pairs]) < 0, pairs, pairs[:, ::-1])
    model = NeuralRanker().fit(X, None, ranking=Ranking.from_pairs(pairs, 300))
    assert model.score(new, truth(new)) > 0.95
    assert model.predict(X).mean() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(("n_rows", "n_votes"), [(200, 200), (1000, 1000), (300, 2000)])
def test_sparse_votes_never_leave_a_constant(n_rows, n_votes):
    for rng in map(np.random.default_rng, range(6)):
        X, new = rng.normal(size=(2, n_rows, 3))
        pairs = np.cumsum(rng.integers(1, n_rows, (n_votes, 2)), axis=1) % n_rows
        pairs = np.where(np.diff(truth(X)[pairs]) < 0, pairs, pairs[:, ::-1])
        model = NeuralRanker().fit(X, ranking=Ranking.from_pairs(pairs, n_rows))
        assert model.score(new, truth(new)) > 0.88


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize(("noise", "n_columns"), [(0.05, 3), (2, 30)])
def test_the_chosen_penalty_is_about_the_best(rng, noise, n_columns, grouped):
    X = rng.normal(size=(1600, n_columns))
    target = X[:, 0] * X[:, 1] / 2 + X[:, 2]
    y, group = target + noise * rng.normal(size=1600), np.arange(600) // 20 if grouped else None
    chosen, *fixed = (
        np.var((NeuralRanker(alpha=alpha).fit(X[:600], y[:600], group).predict(X) - y)[600:])
        for alpha in (None, 0.03, 1, 30)
    )
    assert chosen < 1.3 * min(fixed)
    assert chosen < max(fixed) / 1.5


def test_copies_of_a_row_are_held_out_together(rng):
    X, y = rng.normal(size=(100, 20)), rng.normal(size=100)
    assert NeuralRanker().fit(np.tile(X, (4, 1)), np.tile(y, 4)).alpha_ > 3


def test_too_few_labels_to_hold_out_give_the_stated_penalty(rng):
    X, y, scores = table(rng, n_labels=40, n_ranked=200)
    assert NeuralRanker().fit(X, y).alpha_ == NeuralRanker().fit(X, y, ranking=scores).alpha_ == 0.3


@pytest.mark.parametrize("argument", ["group", "ranking"])
def test_the_order_of_the_rows_changes_nothing(rng, argument):
    X, y, _ = table(rng, n_labels=150, n_ranked=0)
    order, extra = rng.permutation(150), np.arange(150) % 12 if argument == "group" else truth(X)
    first, second = (
        NeuralRanker().fit(X[rows], y[rows].round(), **{argument: extra[rows]}).predict(X)
        for rows in (order, order[::-1])
    )
    assert_array_equal(first, second)


def test_what_cannot_go_with_a_ranking_is_refused(rng):
    X, y, scores = table(rng)
    with pytest.raises(ValueError, match="group cannot be given beside a ranking"):
        NeuralRanker().fit(X, y, np.zeros(len(y)), ranking=scores)
    with pytest.raises(ValueError, match="cannot be given beside a ranking"):
        NeuralRanker(loss="gamma").fit(X, y, ranking=scores)
    with pytest.raises(ValueError, match="nothing to fit"):
        NeuralRanker().fit(X, None, ranking=np.zeros(len(y)))
    with pytest.raises(TypeError, match="pass a Ranking as ranking="):
        NeuralRanker().fit(X, y, Ranking.from_scores(scores))
    with pytest.raises(ValueError, match="requires y"):
        NeuralRanker().fit(X, None)


def test_a_search_routes_the_ranking(rng):
    X, y, scores = table(rng)
    search = GridSearchCV(NeuralRanker(), {"margin": [0.4]}, cv=rankqp.LabelledKFold(3))
    with sklearn.config_context(enable_metadata_routing=True):
        search.fit(X, y, ranking=Ranking.from_scores(scores))
    assert_array_equal(
        search.predict(X), NeuralRanker(margin=0.4).fit(X, y, ranking=scores).predict(X)
    )
