"""The model's parts, against sampling, quadrature and the definitions."""

from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats
from scipy.special import logsumexp

from rankqp import Ranking
from rankqp.gp.component import STEPS, index_terms
from rankqp.gp.fit import RankedTable
from rankqp.gp.labels.conditioning import condition
from rankqp.gp.labels.evidence import Evidence
from rankqp.gp.labels.inference import infer, observe
from rankqp.gp.labels.likelihood import Labels, log_wild
from rankqp.gp.labels.link import LinkFamily
from rankqp.gp.predictor import LatentView, Predictor
from rankqp.gp.priors import Priors
from rankqp.gp.process.kernel import Kernel
from rankqp.gp.process.points import Points
from rankqp.gp.process.regression import regress
from rankqp.gp.sources.comparisons import RELIABILITIES, factor_graph, infer_scores
from rankqp.inputs.columns import Columns
from rankqp.ranking import sources_of


def lists_of(ranking):
    return sources_of(ranking).lists["ranking"]


def mixed_points(rng, n):
    flags, levels = 1.0 * (rng.random((n, 9)) < 0.3), np.eye(3)[rng.integers(3, size=n)]
    return Points(rng.normal(size=(n, 2)), sparse.csr_array(flags), sparse.csr_array(levels))


def test_the_kernel_equals_its_definition_and_is_a_covariance(rng, vector_level):
    a, b = mixed_points(rng, 7), mixed_points(rng, 19)
    kernel, expected = Kernel(rng.random(14), rng.random(3), 2.0, 3.0), np.zeros((7, 19))
    rows = [np.c_[each.numbers, each.flags.toarray(), each.levels.toarray()] for each in (a, b)]
    for i, j in np.ndindex(7, 19):
        x, z = rows[0][i], rows[1][j]
        s, t = set(a.flags[[i]].indices), set(b.flags[[j]].indices)
        expected[i, j] = np.sum(np.repeat(kernel.line, [2, 9, 3]) * kernel.weights * x * z)
        expected[i, j] += 2 / (1 + kernel.weights @ (x - z) ** 2)
        expected[i, j] += 3 * (len(s & t) / len(s | t) if s | t else 1)
    assert_allclose(kernel(a, b), expected)
    assert_allclose(kernel.diagonal(b), kernel(b, b).diagonal())
    assert np.linalg.eigvalsh(kernel(b, b)).min() > -1e-10


def test_a_regression_with_items_equals_the_dense_one(rng):
    features, value, variance = rng.normal(size=(9, 4)), rng.normal(size=9), rng.random(9)
    item, remainder = np.array([0, 1, 1, 2, 3, 1, 3, 4, 5]), rng.random(6)
    found = regress(features, value, variance, item, remainder)
    prior = features @ features.T + (item[:, None] == item) * remainder[item]
    inverse = np.linalg.inv(prior + np.diag(variance))
    assert_allclose(found.mean, features.T @ inverse @ value)
    assert_allclose(found.factor @ found.factor.T, np.eye(4) - features.T @ inverse @ features)
    assert_allclose(found.cavity_mean, value - inverse @ value / inverse.diagonal())
    assert_allclose(found.cavity_variance, 1 / inverse.diagonal() - variance)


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
    scores = infer_scores(lists_of(ranking), 500, Priors()).scores.take(slice(5))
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
    """Twelve labels, with known and unknown errors, a replicate, two bounds and a wild one."""

    def __init__(self, rng, priors, has_tie=False):
        X = np.c_[rng.normal(size=(30, 2)), rng.random((30, 2)) < 0.5]
        X[rng.integers(30, size=4), 1], X[11] = np.nan, X[10]
        estimate = X[:, 0] + X[:, 2] + 0.5 * rng.normal(size=30)
        estimate[11], item = estimate[10], np.r_[:11, 10, 12:30]
        y, side = estimate[:12] + 0.3 * rng.normal(size=12), np.zeros(12, int)
        side[[1, 6]], y[4] = (1, -1), 40
        if has_tie:
            y[8] = y[9]
        error = np.resize([np.nan, np.nan, 0.1, 0.3], 12)
        sources = sources_of(Ranking.from_estimates(estimate))
        self.table = RankedTable(Columns.of(X).read(X), np.arange(30), sources, item, priors)
        self.labels = Labels(np.arange(12), y, side, error, item[:12], True)
        self.evidence = Evidence(self.table.space, self.table.keys, self.labels, priors)
        self.candidate = infer(self.evidence, self.table.indices[0], 1)


def test_the_costs_gradient_matches_differences(rng, vector_level):
    tiny = Tiny(rng, Priors(), has_tie=True)
    index, model, estimate, _, sites, _ = tiny.candidate
    observed = observe(tiny.evidence, slice(None), index, model, estimate)
    observed.linearise(observed.x + 0.1 * observed.error, observed.error)
    at = 0.3 * rng.normal(size=len(model.steps))
    differences = [
        observed.cost(at + step, sites)[0] - observed.cost(at - step, sites)[0]
        for step in 1e-5 * np.eye(len(at))
    ]
    assert_allclose(observed.cost(at, sites)[1], np.array(differences) / 2e-5, atol=1e-5)


def test_the_posterior_matches_a_dense_process_with_the_true_likelihoods(rng):
    """At the fitted hyperparameters, by importance sampling from the dense process that has seen
    only the ordinary labels. The link is kept straight, so that a known error is normal."""
    straight = dict.fromkeys(["skew", "kurtosis", "ranks"], 1e-9)
    priors = Priors(**straight, doubt=0, extrapolation=0)
    tiny, rows = Tiny(rng, priors), np.arange(30)
    (index, model, _, at, *_), (_, y, side, error, *_) = tiny.candidate, tiny.labels
    component, remainders, distrust = condition(tiny.evidence, tiny.candidate, rows)
    points, item, link = tiny.table.space.points, tiny.table.item, component.inverse_link.inverse()
    predictor = Predictor(tiny.table.scaling, {}, np.ones(1), (component,), np.zeros(2), 0.0)
    found = LatentView(
        predictor, points, np.zeros(30), [index.scores], item, [remainders], False
    ).latent(0)

    score, slope = index.read(points, rows), link(1.0) - link(0.0)
    terms = index_terms(score.mean, component.calibration.expected(*score.both()), STEPS)
    prior = terms @ at.root @ at.root.T @ terms.T + at.kernel(points, points)
    prior += at.remainder * (item[:, None] == item)
    t, noise = link(y), np.where(np.isnan(error), at.error, (error * slope) ** 2)
    plain = np.setdiff1d(np.arange(12), [1, 4, 6])
    gain = np.linalg.solve(prior[np.ix_(plain, plain)] + np.diag(noise[plain]), prior[plain]).T
    mean = terms @ model.mean + gain @ (t - terms[:12] @ model.mean)[plain]
    draws = rng.multivariate_normal(mean, prior - gain @ prior[plain], 200_000, method="eigh")
    z, links = (draws[:, :12] - t) / np.sqrt(noise), tiny.evidence.links
    density = stats.norm.logpdf(z) + np.log(slope * links.unit / np.sqrt(noise))
    sound = np.where(side, stats.norm.logcdf(side * z), density)
    wild = np.log(priors.wild) + log_wild(links.standardised(y), side, priors)
    logs = np.logaddexp(sound, wild)[:, [1, 4, 6]].sum(axis=1)
    weights = np.exp(logs - logsumexp(logs))
    expected = np.cov(draws.T, aweights=weights)
    spread = np.sqrt(expected.diagonal())
    covariance = found.factor @ found.factor.T + (item[:, None] == item) * found.own
    assert_allclose((found.mean - weights @ draws) / spread, 0, atol=0.05)
    assert_allclose((covariance - expected) / np.outer(spread, spread), 0, atol=0.05)
    assert_allclose(distrust, np.arange(12) == 4, atol=0.02)


@pytest.mark.parametrize("n", [2, 30, 3000])
def test_every_link_rises_and_more_labels_allow_more(rng, n):
    y = np.r_[0, np.maximum(rng.standard_cauchy(n - 2), 0), 1]
    links = LinkFamily.of(Labels(np.arange(n), y, np.zeros(n), y, np.arange(n), False), Priors())
    curve = links.curve(np.exp(links.design @ rng.normal(size=links.design.shape[1])), 0.5)
    assert (np.diff(curve) > 0).all()
    assert {2: 2, 30: 6, 3000: 16}[n] <= len(links.knots) <= 4 + np.sqrt(n)
