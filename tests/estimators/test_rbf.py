import numpy as np
import pandas as pd
import pytest
import reference
from all_estimators import fitted
from numpy.testing import assert_allclose, assert_array_equal
from problems import table, truth
from scipy.spatial.distance import cdist

from rankqp import RBFRankRegressor
from rankqp._core.centers import k_center
from rankqp._core.gaussian import Gaussians
from rankqp.exceptions import NoPairsWarning, OutlierWarning
from rankqp.scaling import dominant_cell, feature_scaling


def gaussians(X, centers, widths):
    return np.c_[np.ones(len(X)), np.exp(-cdist(X, centers, "sqeuclidean") / widths**2)]


@pytest.mark.parametrize("loss", ["hinge", "logistic", "hard"])
@pytest.mark.parametrize("scale", [True, False])
def test_the_fit_is_the_optimum_of_the_stated_problem(rng, loss, scale):
    X, y, scores = table(rng, n_ranked=12)
    X, y, new = 2 * X + 1, 3 * y - 4, rng.normal(size=(50, 3))
    centers, widths = X[::2], rng.uniform(2, 3, 14)
    terms = {"loss": loss, "alpha": 0.2, "rank_weight": 2, "margin": 0.5}
    model = RBFRankRegressor(centers=centers, width=widths, scale=scale, tol=1e-13, **terms)
    unit, mean, spread = (X.std(axis=0), np.nanmean(y), np.nanstd(y)) if scale else (1, 0, 1)
    Phi, Phi_new = (gaussians(rows / unit, centers / unit, widths) for rows in (X, new))
    w = reference.optimum(Phi, (y - mean) / spread, reference.score_pairs(scores), **terms)
    assert_allclose(model.fit(X, y, scores).predict(new), mean + spread * Phi_new @ w, atol=1e-5)
    assert_allclose(model.centers_, centers)


@pytest.mark.parametrize("n_centers", [1, 7, 8, 33, 130])
@pytest.mark.parametrize("n_features", [1, 5])
def test_fused_prediction_near_and_far(rng, vector_level, n_centers, n_features):
    X, y, _ = table(rng, n_labels=130, n_features=n_features)
    model = RBFRankRegressor(n_centers=n_centers, scale=False).fit(X, y)
    new = rng.normal(size=(60, n_features)) * np.geomspace(0.1, 1e6, 60)[:, None]
    expected = gaussians(new, model.centers_, model.widths_) @ model.solution_.coef
    assert_allclose(model.predict(new), expected, atol=1e-12)


@pytest.mark.parametrize("n_centers", [1, 15, 16, 50, 1100])
def test_a_design_of_several_blocks(rng, vector_level, n_centers):
    X, centers = rng.normal(size=(1031, 2)), rng.normal(size=(n_centers, 2))
    expected, coef = gaussians(X, centers, 2.0), rng.normal(size=n_centers + 1)
    basis = Gaussians(centers, 2.0)
    assert_allclose(basis.design(X), expected, rtol=1e-13)
    assert_allclose(basis.predict(X, coef[1:], coef[0]), expected @ coef, atol=1e-12)


def test_k_center_adds_the_farthest_row_and_sets_the_width():
    X = np.array([[0.0], [1], [4], [5], [10]])
    model = RBFRankRegressor(n_centers=3, scale=False).fit(X, X[:, 0])
    assert model.centers_.ravel().tolist() == [4, 10, 0]
    assert_allclose(model.widths_, 2 * np.mean([4, 6, 4]))


def test_k_means_finds_planted_clusters(rng):
    X = np.repeat([[0, 0], [20, 0], [40, 20]], 30, axis=0) + rng.normal(size=(90, 2))
    found = RBFRankRegressor(n_centers=3, centers="k-means").fit(X, X[:, 0]).centers_
    assert_allclose(found[np.argsort(found[:, 0])], X.reshape(3, 30, 2).mean(axis=1))


@pytest.mark.parametrize("centers", ["k-center", "k-means"])
def test_more_centres_than_distinct_rows(centers):
    model = RBFRankRegressor(n_centers=10**9, centers=centers).fit([[1], [1], [2]], [2, 4, 3])
    assert sorted(model.centers_.ravel()) == pytest.approx([1, 2])


@pytest.mark.parametrize("loss", ["hinge", "logistic"])
@pytest.mark.parametrize("n_ranked", [200, 2000, 20_000])
def test_a_perfect_ranking_of_any_length_helps_at_the_defaults(rng, loss, n_ranked):
    X, y, scores = table(rng, n_labels=20, n_ranked=n_ranked, noise=0)
    ranked, alone = (RBFRankRegressor(loss=loss).fit(X, y, r).predict(X) for r in (scores, None))
    assert np.mean((ranked - truth(X)) ** 2) < 0.75 * np.mean((alone - truth(X)) ** 2)


def test_a_frame_of_centres_is_checked_by_name(rng):
    X = pd.DataFrame(rng.normal(size=(9, 2)), columns=["400", "450"])
    assert RBFRankRegressor(centers=X).fit(X, X["400"]).feature_names_in_.tolist() == ["400", "450"]
    with pytest.raises(ValueError, match=r"centers must have.*column 0 is '450'"):
        RBFRankRegressor(centers=X[["450", "400"]]).fit(X, X["400"])


def test_an_early_stop_warns(rng):
    with pytest.warns(RuntimeWarning, match="did not converge"):
        model = RBFRankRegressor(max_iter=1).fit(*table(rng))
    assert not model.solution_.converged


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_centers": 0}, "n_centers must be an integer"),
        ({"centers": "random"}, "centers, unless an array, must be one of"),
        ({"centers": np.ones((4, 2))}, r"centers has shape \(4, 2\).*3 columns"),
        ({"centers": np.ones((5000, 3))}, "5,000 centres are over the limit"),
        ({"width": [1, 2]}, "width has 2 values, but there are 50 centres"),
        ({"scale": "False"}, "scale must be True or False"),
        ({"width": 0}, "width must be a positive"),
        ({"centers": "k-means", "random_state": "x"}, "random_state cannot be 'x'"),
    ],
)
def test_bad_options_are_named(rng, options, message):
    with pytest.raises(ValueError, match=message):
        RBFRankRegressor(**options).fit(*table(rng))


def test_a_row_whose_distance_overflows_gets_the_intercept():
    X = 1e-100 * np.arange(6.0)[:, None]
    model = RBFRankRegressor(n_centers=3).fit(X, [1, 3, 2, 5, 4, 6])
    far, overflowing = model.predict([[1.0], [1e99]])
    assert overflowing == far


def greedy_centers(Z, n_centers):
    """On distinct rows in lexical order, where argmax takes the first of a tie."""
    rows = np.unique(Z, axis=0)
    chosen = [rows[np.argmin(cdist(rows, [Z.mean(axis=0)]).round(9))]]
    while len(chosen) < min(n_centers, len(rows)):
        chosen.append(rows[np.argmax(cdist(rows, chosen).min(axis=1))])
    return chosen


@pytest.mark.parametrize("shape", [(1, 1), (9, 2), (700, 1), (700, 4), (300, 33)])
@pytest.mark.parametrize("draw", ["normal", "poisson"])
def test_lazy_k_center_is_the_greedy_rule(rng, shape, draw):
    Z = getattr(rng, draw)(size=shape).astype(float)
    for rows in (Z, Z[np.argsort(Z[:, 0])]):
        assert_array_equal(k_center(rows, 40), greedy_centers(Z, 40))


@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray])
def test_scaling_is_exact_at_any_size_and_offset(rng, layout):
    Z = np.round(rng.normal(size=(1000, 1)) * 2**10)
    unit, offset = np.array([1, 2.0**-600, 2.0**300, 1]), np.array([0, 0, 0, 2.0**45])
    shift, factor = feature_scaling(layout(Z * unit + offset))
    assert_allclose(shift, Z.mean() * unit + offset, rtol=1e-12)
    assert_allclose(1 / factor, Z.std() * unit, rtol=1e-12)
    assert feature_scaling(np.array([[0.3], [0.1 + 0.2]]))[1] == 0


@pytest.mark.parametrize("name", ["hinge", "search", "neural"])
@pytest.mark.parametrize("sentinels", [[-999], [9999, -999, 9999]])
def test_a_sentinel_is_named(rng, name, sentinels):
    X, y, scores = table(rng, n_labels=60)
    y[0] = scores[0] = np.nan
    X[11 : 11 + len(sentinels), 1] = sentinels
    with pytest.warns(OutlierWarning, match=f"{sentinels[0]} at row 11, column 'b'") as caught:
        fitted(name, pd.DataFrame(X, columns=[*"abc"]), y, scores)
    assert caught[0].filename.endswith("estimators.py")


def test_rare_flags_and_ordinary_skew_are_not_outliers(rng):
    X = np.c_[np.arange(500) == 7, rng.lognormal(size=500), rng.standard_t(3, size=500)]
    assert dominant_cell(X, *feature_scaling(X)) is None


@pytest.mark.parametrize("name", ["hinge", "search"])
def test_a_ranking_with_no_pairs_warns(rng, name):
    X, y, scores = table(rng)
    with pytest.warns(NoPairsWarning, match="labels alone"):
        fitted(name, X, y, np.nan * scores)
