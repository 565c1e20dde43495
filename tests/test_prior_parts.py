"""Each step of RankPriorRegressor against a dense formula, a quadrature or a planted answer."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.linalg import null_space
from scipy.optimize import brentq
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from threadpoolctl import threadpool_info, threadpool_limits

from rankqp import Ranking, RankPriorRegressor, pairwise_loss
from rankqp.prior import accounts, kernels, labels, trend
from rankqp.prior.evidence import Evidence, Grid
from rankqp.prior.kernels import Space, bases
from rankqp.prior.labels import Labels
from rankqp.prior.numerics import gram_root, ridge_path
from rankqp.prior.reconciling import SHRINKAGE, from_lists
from rankqp.prior.relevance import stretched
from rankqp.prior.ridge import NOISE_RATIOS, Ridge, best
from rankqp.prior.threads import one_blas_thread
from rankqp.prior.tidying import implied_order
from rankqp.prior.warp import POWERS, Warps, inverse_yeo_johnson, yeo_johnson
from rankqp.ranking import Sources, ranking_of


def problem(n, d=2, seed=0, noise=0.2):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    y = np.sin(1.5 * X[:, 0]) + 0.5 * X[:, -1] + noise * rng.normal(size=n)
    return X, y, Space.of(X, np.arange(n))


def scores_of(ranking):
    return from_lists(ranking._sources.lists["ranking"])


def some_basis(space, width=1.125):
    rows = np.arange(len(space.X))
    return next(basis for basis in bases(space, rows) if basis.width == width)


def kernel(A, B, X, width):
    """The prior covariance, on features that are standardised to a total variance of 1."""
    unit = X.std(axis=0) * np.sqrt(X.shape[1]) * width
    return max(1, width**2 / 2) * np.exp(-cdist(A / unit, B / unit, "sqeuclidean"))


@pytest.mark.parametrize("size", [1, 2, 30])
def test_ridge_path_equals_a_solve_for_each_noise(size):
    rng = np.random.default_rng(size)
    A = rng.normal(size=(20, size))
    gram, moment, noises = A.T @ A, A.T @ rng.normal(size=20), np.array([1e-3, 1, 50])
    explained, log_det = ridge_path(gram, moment, noises)
    matrices = [gram + noise * np.eye(size) for noise in noises]
    assert_allclose(explained, [moment @ np.linalg.solve(M, moment) for M in matrices])
    assert_allclose(log_det, np.linalg.slogdet(matrices)[1] - size * np.log(noises))


def test_gram_root_keeps_inner_products_of_dependent_columns_of_any_size():
    rng = np.random.default_rng(0)
    A = rng.normal(size=(50, 3)) @ rng.normal(size=(3, 6)) * np.logspace(-8, 8, 6)
    root = gram_root(A.T @ A)
    assert_allclose(root.T @ root, A.T @ A, rtol=1e-10)


def test_whitened_features_reproduce_the_kernel():
    X, _, space = problem(60)
    for basis in bases(space, np.arange(60)):
        features = basis.raw(X) @ basis.whitening
        assert_allclose(features @ features.T, kernel(X, X, X, basis.width), atol=1e-5)


def test_a_lone_list_gets_normal_scores_averaged_over_ties():
    quantiles = stats.norm.ppf((np.arange(5) + 0.5) / 5)
    expected = np.array([quantiles[4], quantiles[0], *[quantiles[1:3].mean()] * 2, quantiles[3]])
    scores = scores_of(Ranking.from_scores([9, np.nan, 1, 4, 4, 7]))
    assert scores.rows.tolist() == [0, 2, 3, 4, 5]
    assert_allclose(scores.value, expected / expected.std(ddof=1))
    assert_allclose(scores.places(), [0.9, 0.1, 0.4, 0.4, 0.7])


def test_loose_pairs_get_the_scores_of_a_dense_ridge_regression():
    rng = np.random.default_rng(0)
    pairs = np.array([(a, b) for a, b in product(range(12), repeat=2) if a > b])
    pairs = pairs[rng.random(len(pairs)) < 0.6]
    difference = np.eye(12)[pairs[:, 0]] - np.eye(12)[pairs[:, 1]]
    matrix = difference.T @ difference / 2 + SHRINKAGE * np.eye(12)
    expected = np.linalg.solve(matrix, difference.sum(axis=0))
    found = scores_of(Ranking.from_pairs(pairs, 12)).value
    assert np.corrcoef(found, expected)[0, 1] == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize(("width", "step"), [(2, 1), (10, 9), (20, 10), (3001, 3000)])
def test_windows_on_one_order_give_the_scores_of_that_order(width, step):
    order = np.random.default_rng(0).permutation(6000)
    windows = Ranking.from_orders([order[k : k + width] for k in range(0, 5999, step)], 6000)
    assert_allclose(scores_of(windows).value, scores_of(Ranking.from_orders([order], 6000)).value)


def test_an_order_is_implied_just_when_the_transitive_closure_is_complete():
    rng, n, found = np.random.default_rng(0), 6, set()
    for _ in range(300):
        grade = rng.integers(5, size=n)
        lists = [rng.choice(n, 3, replace=False) for _ in range(rng.integers(3, 9))]
        orders = [[set(r[grade[r] == g]) for g in np.unique(grade[r])[::-1]] for r in lists]
        orders += [[{1}, {0}]] * (rng.random() < 0.3)  # which may contradict the rest
        at_least, above = np.eye(n, dtype=bool), np.zeros((n, n), dtype=bool)
        for order in (order for order in orders if len(order) > 1):
            tiers = [(row, k) for k, tier in enumerate(order) for row in tier]
            for (a, i), (b, j) in product(tiers, repeat=2):
                at_least[a, b] |= i <= j
                above[a, b] |= i < j
        at_least = np.linalg.matrix_power(at_least, n)
        linked = np.linalg.matrix_power(at_least | at_least.T, n)
        complete = (linked == (at_least | at_least.T)).all() and not (above & at_least.T).any()

        given = Ranking.from_orders(orders, n)._sources.lists["ranking"]
        if len(set(given.rows)) == len(given.rows):
            continue
        implied = implied_order(given)
        found.add(complete)
        assert (implied is not None) == complete
        if complete:
            pairs = np.transpose(ranking_of(Sources(n, {"ranking": implied})).pairs()[:2])
            assert sorted(pairs.tolist()) == np.argwhere(at_least & ~at_least.T).tolist()
    assert found == {True, False}


def test_a_chain_with_a_loose_end_still_gives_the_order():
    chain = Ranking.from_pairs([(k + 1, k) for k in range(199)] + [(198, 200)], 201)
    assert np.corrcoef(scores_of(chain).value[:200], np.arange(200))[0, 1] > 0.999


@pytest.mark.parametrize("n_flagged", [1, 30])
def test_a_sample_keeps_the_few_rows_outside_a_vast_tier(n_flagged):
    rng = np.random.default_rng(0)
    scores = scores_of(Ranking.from_scores(np.arange(50_000) < n_flagged))
    sample = scores.thinned(2000, rng.random(50_000))
    assert sample.rows[sample.value > 0].tolist() == list(range(n_flagged))
    assert len(sample.rows) <= 2000 + n_flagged


def test_lists_that_share_no_row_have_offsets_of_their_own():
    scores = scores_of(Ranking.from_orders([[0, 1, 2], [2, 3], [4, 5, 6]], 7))
    assert scores.dof == 5
    assert_allclose(scores.centred(np.array([3.0, 3, 3, 3, 8, 8, 8])), 0, atol=1e-14)


def test_ridge_evidence_equals_the_dense_marginal_likelihood():
    X, y, space = problem(40)
    group = np.arange(40) % 3
    scores, basis = scores_of(Ranking.from_scores(y, group=group)), some_basis(space)
    contrasts = null_space(np.eye(3)[group].T)
    K, z = contrasts.T @ kernel(X, X, X, basis.width) @ contrasts, contrasts.T @ scores.value
    log_variances = np.linspace(-12, 8, 400)

    def log_marginal(covariance):
        """With the overall variance integrated out by quadrature."""
        standard = stats.multivariate_normal(cov=covariance)
        density = standard.logpdf(np.exp(-log_variances / 2)[:, None] * z)
        return logsumexp(density - len(z) * log_variances / 2)

    prior = basis.log_prior(np.trace(K) / len(z), NOISE_RATIOS)
    each = [log_marginal(K + ratio * np.eye(len(z))) for ratio in NOISE_RATIOS]
    expected = logsumexp(prior + each) - logsumexp(prior) - log_marginal(np.eye(len(z)))
    assert Ridge.of(space, scores, basis).log_bayes_factor == pytest.approx(expected, abs=1e-4)


def test_relevance_finds_the_planted_features():
    _, y, space = problem(200, d=8)
    scores, rows = scores_of(Ranking.from_scores(y)), np.arange(200)
    plain = [Ridge.of(space, scores, basis) for basis in bases(space, rows)]
    stretch = best(stretched(space, scores, rows, plain)).basis.stretch
    assert stretch[0] > stretch[-1] > 2 * stretch[1:-1].max()


def test_the_trend_points_along_the_logistic_optimum():
    X, y, space = problem(50)
    ranking = Ranking.from_scores(y)
    for found in trend.fit_trends(space, scores_of(ranking), np.arange(5))[0]:
        Phi, margin = found.basis.raw(X) @ found.basis.whitening, trend.MARGIN * found.noise**0.5

        def gradient(w, Phi=Phi, margin=margin, variance=found.prior_variance):
            pull = pairwise_loss(Phi @ w, ranking, loss="logistic", margin=margin)[1]
            return w + variance * trend.PAIRS_PER_ROW * Phi.T @ pull

        length = brentq(lambda s, w=found.coef: gradient(s * w) @ w, 0.5, 2)
        assert np.linalg.norm(gradient(length * found.coef)) < 0.01 * np.linalg.norm(found.coef)


@pytest.mark.parametrize(("n", "n_centers"), [(15, 15), (90, 8)])
def test_evidence_equals_quadrature_and_the_posterior_is_the_dense_one(n, n_centers, monkeypatch):
    monkeypatch.setattr(labels, "BLOCK", 32)
    X, y, space = problem(n)
    rng, warps = np.random.default_rng(1), Warps.of(y)
    basis = list(bases(space, np.arange(n_centers)))[3]
    Phi, residual = basis.raw(X) @ basis.whitening, 0.3 * rng.normal(size=n)
    k = Phi.shape[1]
    w, V = np.linalg.lstsq(Phi, y, rcond=0.1)[0], np.cov(rng.normal(size=(k, 3 * k))) / 20
    grid = Grid(np.array([0, 0.4]), np.array([1, -1.0]), np.array([0.5, 1]), np.array([0.05, 0.7]))
    design = Labels.of(space, np.arange(n), y).design(space, basis, residual)
    evidence, warp = Evidence.of(design, grid, w, V), 4

    contrasts, log_scale = null_space(np.ones((1, n))).T, np.linspace(-6, 6, 1500)
    A, t = contrasts @ Phi, contrasts @ warps.targets[:, warp]
    differences = []
    for o, m, v in product(range(2), repeat=3):
        prior = V + grid.own[o] * np.eye(k)
        mean = grid.sign[m] * (A @ w + grid.carry[m] * contrasts @ residual)
        covariance = A @ prior @ A.T + grid.noise[v] * np.eye(n - 1)
        density = stats.multivariate_normal(mean, covariance).logpdf(np.exp(log_scale)[:, None] * t)
        differences += [logsumexp(density + (n - 1) * log_scale)]
        differences[-1] -= evidence.log_likelihood[o, m, v, warp]

        only = np.full((2, 2, 2), -np.inf)
        only[o, m, v] = 0
        given, scale = evidence.given(warp, only), evidence.scale[o, m, v, warp]
        gain = prior @ A.T @ np.linalg.inv(covariance)
        expected = grid.sign[m] * w + gain @ (scale * t - mean)
        assert_allclose(scale * given.coef[0], expected, atol=1e-6)
        assert_allclose(scale**2 * given.covariance, prior - gain @ A @ prior, atol=1e-6)
    assert np.ptp(differences) < 1 / n  # the order of the error in Laplace's method


def test_with_one_width_noise_and_warp_the_estimator_is_a_textbook_process(monkeypatch):
    width, noise, n = 0.8, 0.1, 9
    monkeypatch.setattr(kernels, "WIDTHS", np.array([width]))
    monkeypatch.setattr(accounts, "UNRELATED_NOISES", np.array([noise]))
    monkeypatch.setattr("rankqp.prior.warp.POWER_SPREAD", 1e-3)
    X, y, _ = problem(n)
    new = 2 * np.random.default_rng(1).normal(size=(50, 2))
    model = RankPriorRegressor().fit(X, y)

    flat = 1e7  # the prior variance of the offset
    K, cross = kernel(X, X, X, width) + noise * np.eye(n), kernel(new, X, X, width)
    inverse = np.linalg.inv(K + flat)
    weights = (cross + flat) @ inverse
    mean, variance = weights @ y, 1 + noise + np.sum((weights @ K - 2 * cross) * weights, axis=1)
    spread = np.sqrt(variance * (y @ inverse @ y) / (n - 1))
    assert_allclose(model.predict(new), mean, atol=1e-5)
    assert_allclose(
        model.predict_interval(new, 0.8), stats.t.interval(0.8, n - 1, mean, spread), atol=1e-4
    )


@pytest.mark.parametrize("power", POWERS[::4])
def test_the_warp_is_scipys_and_inverts(power):
    y = np.linspace(-4, 4, 17)
    assert_allclose(yeo_johnson(y, power), stats.yeojohnson(y, power))
    assert_allclose(inverse_yeo_johnson(yeo_johnson(y, power), power), y, atol=1e-13)


def test_overlapping_fits_give_the_threads_back():
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2):
        before, first, second = counts(), one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        assert counts() <= {1}
        first.__exit__(None, None, None)
        second.__exit__(None, None, None)
        assert counts() == before
