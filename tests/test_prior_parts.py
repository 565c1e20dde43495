"""The model's parts, against sampling, quadrature and the definitions."""

from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats
from scipy.special import logsumexp

from rankqp import Ranking
from rankqp.gp import sampling
from rankqp.gp.comparisons import RELIABILITIES, factor_graph, infer_scores
from rankqp.gp.discrepancy import Discrepancy
from rankqp.gp.evidence import N_DEVIATES, Evidence, Weigher
from rankqp.gp.hyperpriors import PRIORS
from rankqp.gp.kernels import TERMS, Cauchy, Kernel, MainEffects, Separation
from rankqp.gp.likelihoods import Censored, Contaminated, Labels
from rankqp.gp.links import Links
from rankqp.gp.points import Points, median_deviation
from rankqp.gp.scores import Scores
from rankqp.gp.trend_fit import fit_trend
from rankqp.ranking import sources_of


def lists_of(ranking):
    return sources_of(ranking).lists["ranking"]


def mixed_points(rng, n):
    coordinates = np.c_[rng.normal(size=(n, 2)), 2 * rng.integers(3, size=n)]
    return Points(
        coordinates, np.array([1e300, 1e300, 2]), sparse.csr_array(1.0 * (rng.random((n, 9)) < 0.3))
    )


def test_kernels_equal_their_definitions(rng, vector_level):
    a, b, weights = mixed_points(rng, 7), mixed_points(rng, 19), rng.random(4)
    joint, effects = np.zeros((2, 7, 19))
    for i, j in np.ndindex(7, 19):
        x, z = a.coordinates[i], b.coordinates[j]
        s, t = set(a.fingerprints[[i]].indices), set(b.fingerprints[[j]].indices)
        tanimoto = len(s & t) / len(s | t) if s | t else 1
        delta = np.r_[(x - z)[:2] ** 2, 2 * (x[2] != z[2])]
        joint[i, j] = 1 / (1 + weights @ np.r_[delta, 2 - 2 * tanimoto])
        effects[i, j] = np.average(np.r_[1 / (1 + delta), tanimoto], weights=weights)
    kernel = Kernel((Cauchy(2.0, weights), MainEffects(3.0, weights)))
    assert_allclose(kernel(Separation(a, b)), 2 * joint + 3 * effects)


@pytest.mark.parametrize("kind", TERMS)
def test_every_term_is_a_covariance_with_the_right_gradient(rng, kind, vector_level):
    points, weights, factor = mixed_points(rng, 21), rng.random(4), rng.normal(size=(21, 21))
    separation, factor = Separation(points, points), factor + factor.T
    correlation = kind(1.0, weights).correlation(separation)
    assert_allclose(correlation.diagonal(), 1)
    assert np.linalg.eigvalsh(correlation).min() > -1e-10
    differences = [
        np.vdot(factor, kind(1.0, weights * np.exp(step)).correlation(separation) - correlation)
        for step in 1e-7 * np.eye(4)
    ]
    found = kind(1.0, weights).pullback(separation, factor, correlation)
    assert_allclose(found, 1e7 * np.array(differences), atol=1e-4)


def sampled_scores(rng, orders, reliability, n_rows):
    """Thurstone's model, by rejection."""
    z = rng.normal(size=(10**6, n_rows))
    for order, rho in zip(orders, reliability, strict=True):
        seen = rho * z + np.sqrt(1 - rho**2) * rng.normal(size=z.shape)
        tiers = [seen[:, sorted(tier) if isinstance(tier, set) else [tier]] for tier in order]
        kept = np.ones(len(z), dtype=bool)
        for above, below in pairwise(tiers):
            low, high = below.max(axis=1), above.min(axis=1)
            cut = rng.normal(size=len(z)) if min(above.shape[1], below.shape[1]) > 1 else low
            kept &= (low <= cut) & (cut < high)
        z = z[kept]
    return z.mean(axis=0), z.var(axis=0)


def test_propagation_matches_sampling_with_a_guessing_and_a_reversed_judge(rng):
    orders, reliability = [[0, 1, 2], [3, 1], [2, 3], [2, 0]], np.array([0.9, 0.6, 0.0, -0.8])
    graph = factor_graph(lists_of(Ranking.from_orders(orders, 4)), 4)
    graph.propagate(reliability, 100, 1e-9)
    assert_allclose(graph.moments(), sampled_scores(rng, orders, reliability, 4), atol=0.04)


def test_propagation_matches_sampling_with_ties(rng):
    orders, reliability = [[{0, 1}, {2, 3}], [1, {0, 2}]], np.array([0.9, 0.8])
    graph = factor_graph(lists_of(Ranking.from_orders(orders, 4)), 4)
    graph.propagate(reliability, 100, 1e-9)
    assert_allclose(graph.moments(), sampled_scores(rng, orders, reliability, 4), atol=0.05)


def test_separate_lists_give_their_order_statistics(rng):
    order = [0, {1, 2}, 3, 4]
    ranking = Ranking.from_scores(np.tile([3, 2, 2, 1, 0], 100), group=np.arange(500) // 5)
    scores = infer_scores(lists_of(ranking), 500).scores.take(slice(5))
    mean, variance = sampled_scores(rng, [order], [1.0], 5)
    assert_allclose(scores.value * scores.gain, mean, atol=0.03)
    assert_allclose(1 - scores.gain, variance, atol=0.06)


def test_a_judges_likelihood_matches_sampling(rng):
    lists, z = lists_of(Ranking.from_pairs([(0, 1), (2, 1), (2, 0)], 3)), np.array([0.4, -0.3, 0.2])
    rho, judge = RELIABILITIES[5::3].copy(), np.array([0, 1, 0])
    found = factor_graph(lists, 3).judge_likelihoods(z, lists.below, judge, 2, rho)
    noise = np.sqrt(1 - rho**2)[:, None, None] * rng.normal(size=(10**5, 3, 2))[:, None]
    seen = rho[:, None, None] * z[lists.rows.reshape(3, 2)] + noise
    chance = np.mean(seen[..., 0] > seen[..., 1], axis=0).T
    assert_allclose(np.exp(found), [chance[0] * chance[2], chance[1]], atol=0.01)


class Tiny:
    """Eight labels on a fitted trend, with the covariance of one setting written out."""

    def __init__(self, rng):
        points = Points(rng.normal(size=(30, 2)), np.full(2, 1e300), None)
        z = points.coordinates[:, 0] + 0.5 * rng.normal(size=30)
        trend, scores, _ = fit_trend(points, Scores(z, np.full(30, 20.0), np.zeros(30, int)))
        rows = trend.rows(points, scores, are_new=False).take(np.arange(8))
        discrepancy = Discrepancy.of(points, Kernel.typical(points), trend, rows)
        self.evidence = Evidence(discrepancy, rows, np.arange(8))
        self.settings = self.evidence.settings(np.zeros((1, N_DEVIATES)))
        self.y, c = z[:8] + 0.4 * rng.normal(size=8), self.settings.loading[0]
        self.mean = c * rows.latent + (1 - c) * rows.trend
        self.covariance = np.tensordot(
            self.settings.amplitudes[0], discrepancy.between(rows, rows), 1
        )
        self.covariance += self.evidence.noise(self.settings) * np.eye(8) + 1e4  # a vague offset
        line = np.array([-1.0, 1.0])
        self.links = Links(line, line[None], line, line[None], np.zeros(1))

    def weighed(self, likelihood):
        return Weigher(self.evidence, self.links, likelihood)(self.settings)

    def labels(self, side=0):
        return Labels(np.arange(8), self.y, np.zeros(8, int) + side)

    def log_density(self, y, kept=slice(None)):
        """Of each row of y, up to a constant, by quadrature over the scale."""
        scales, y = np.exp(np.linspace(-4, 4, 300)), np.atleast_2d(y)[:, kept]
        normal = stats.multivariate_normal(self.mean[kept], self.covariance[kept][:, kept])
        logs = normal.logpdf(scales[:, None, None] * y).reshape(300, -1)
        return logsumexp(logs + (y.shape[1] - 1) * np.log(scales)[:, None], axis=0)


def test_the_chance_of_a_wild_label_matches_quadrature(rng):
    tiny = Tiny(rng)
    tiny.y[5] += 6
    cases = tiny.weighed(Contaminated(tiny.labels(), np.array([5]))).log_joint[:, 0, 0, 0]
    wild = stats.cauchy(np.median(tiny.y), PRIORS.wild_scale * median_deviation(tiny.y))
    without = tiny.log_density(tiny.y, np.arange(8) != 5) + np.log(
        PRIORS.wild * wild.pdf(tiny.y[5])
    )
    assert cases[1] - cases[0] == pytest.approx((without - tiny.log_density(tiny.y))[0], abs=0.05)


def test_bounds_match_quadrature(rng):
    tiny, side = Tiny(rng), np.array([0, 1, 0, 0, 0, 0, -1, 0])
    tiny.y += side * [0, 0.3, 0, 0, 0, 0, -0.2, 0]
    weighed = tiny.weighed(Censored(tiny.labels(side)))
    plain = tiny.weighed(Contaminated(tiny.labels(), np.zeros(0, int)))
    steps = (np.arange(40) + 0.5) / 8
    moves = np.array(np.meshgrid(steps, -steps)).reshape(2, -1).T
    logs = tiny.log_density(tiny.y + moves @ np.eye(8)[[1, 6]])
    expected = logsumexp(logs) - 2 * np.log(8) - tiny.log_density(tiny.y)[0]
    found = (weighed.log_joint - plain.log_joint)[0, 0, 0, 0]
    assert found == pytest.approx(expected, abs=0.2)
    assert_allclose(weighed.forms.moves[0, 0, 0], np.exp(logs - logsumexp(logs)) @ moves, atol=0.07)


def test_importance_sampling_integrates_a_narrow_gaussian():
    centre, width = np.array([1.5, -1.0]), 0.3
    normal = stats.multivariate_normal(centre, width**2)
    points, log_weights = sampling.sample(lambda u: normal.logpdf(u[:, :2]), N_DEVIATES)
    logs = log_weights + normal.logpdf(points[:, :2])
    exact = stats.multivariate_normal(centre, 1 + width**2).logpdf([0, 0])
    assert logsumexp(logs) == pytest.approx(exact, abs=0.4)  # 256 points, 8 dimensions
    assert_allclose(
        np.exp(logs - logsumexp(logs)) @ points[:, :2], centre / (1 + width**2), atol=0.1
    )


@pytest.mark.parametrize("n", [2, 30, 3000])
def test_every_link_rises_and_more_labels_allow_more(rng, n):
    y = np.r_[0, np.maximum(rng.standard_cauchy(n - 2), 0), 1]
    links = Links.of(Labels(np.arange(n), y, np.zeros(n)))
    assert (np.diff(links.links) > 0).all()
    assert logsumexp(links.log_prior) == pytest.approx(0)
    assert len(links.links) == {2: 22, 30: 24, 3000: 27}[n]
