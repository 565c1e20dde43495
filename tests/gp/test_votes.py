"""RankPriorRegressor on votes: draws, repeats, and fits with no labels."""

import io
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import Smooth

import rankqp
from rankqp import Ranking, RankPriorRegressor, metrics


def fit(X, y, ranking, **options):
    return RankPriorRegressor().fit(X, y, ranking, **options)


def games(rng, worth, count, noise=0.7, margin=0.0):
    """Random pairs with the winner first, and which of them were drawn."""
    first = rng.integers(len(worth), size=count)
    pairs = np.c_[first, (first + rng.integers(1, len(worth), count)) % len(worth)]
    lead = (worth[pairs] + noise * rng.normal(size=pairs.shape)) @ [1, -1]
    return np.where(lead[:, None] > 0, pairs, pairs[:, ::-1]), np.abs(lead) < margin


def standard(rng, n):
    worth = rng.normal(size=n)
    return (worth - worth.mean()) / worth.std()


@pytest.mark.parametrize("each", [5, 50])
@pytest.mark.parametrize(("noise", "margin"), [(0.3, 0), (0.7, 0), (1.2, 0), (0.7, 0.6)])
def test_intervals_from_votes_alone_cover_the_true_scores(each, noise, margin):
    covered = []
    for rng in map(np.random.default_rng, range(8)):
        worth = standard(rng, 80)
        pairs, draw = games(rng, worth, 80 * each // 2, noise, margin)
        low, high = fit(
            None, None, Ranking.from_pairs(pairs, 80, draw=draw)
        ).transduction_interval()
        covered.append((low < worth) & (worth < high))
    assert 0.85 < np.mean(covered) < 0.95


def test_an_items_doubt_shrinks_with_its_votes_and_noise_has_no_effect(rng):
    worth = standard(rng, 30)
    pairs = np.vstack([games(rng, worth[:29], 100)[0], games(rng, worth[:10], 400)[0]])
    model = fit(None, None, Ranking.from_pairs(pairs, 30))
    std = model.posterior().std()
    assert std[:10].max() < np.median(std[10:29]) < 0.7 < std[29] < 1.15
    assert_array_equal(model.posterior(noise=False).std(), std)
    assert model.transduction_.std() < 1
    assert model.report_["ranking"].verdict == "no evidence"


def test_features_share_the_votes_out_and_the_model_is_saved():
    case = Smooth(0)
    ranking = Ranking.from_pairs(games(case.rng, case.target, 300, 0.3)[0], 150)
    model, blind = fit(case.X, None, ranking), fit(None, None, ranking)
    ours, theirs = (metrics.concordance(case.target, m.transduction_) for m in (model, blind))
    assert 1 - ours < 0.7 * (1 - theirs)
    model.save(file := io.BytesIO())
    found = rankqp.load(io.BytesIO(file.getvalue())).posterior(case.new)
    assert np.corrcoef(found.mean(), case.function(case.new))[0, 1] > 0.95
    assert_array_equal(found.std(), model.predict(case.new, return_std=True)[1])


def test_sources_are_pooled_by_their_agreement(rng):
    worth = standard(rng, 200)
    sources = {name: worth + 0.6 * rng.normal(size=200) for name in "abc"}
    model = fit(None, None, Ranking.combine(**sources, junk=rng.normal(size=200)))
    assert model.report_["junk"].weight < 0.1
    assert np.corrcoef(model.transduction_, worth)[0, 1] > 0.92


@pytest.mark.parametrize("as_sets", [True, False])
@pytest.mark.parametrize("has_labels", [True, False])
def test_a_row_that_only_draws_with_the_best_is_near_it(as_sets, has_labels):
    pairs = [[a, b] for a in range(5) for b in range(a + 1, 5)]
    ranking = Ranking.from_pairs(pairs + [[0, 5]] * 50, 7, draw=np.arange(60) >= 10)
    if as_sets:
        ranking = Ranking.from_orders(pairs + [[{0, 5}]] * 50, 7)
    y = [5, 4, 3, 2, 1, np.nan, np.nan] if has_labels else None
    best, *_, drawn, idle = fit(None, y, ranking).transduction_
    assert abs(drawn - best) < 0.25 * (best - idle)


def test_draws_improve_the_order():
    wrong = np.zeros(2)
    for rng in map(np.random.default_rng, range(5)):
        pairs, draw = games(rng, worth := standard(rng, 60), 300, 0.5, 0.8)
        rankings = Ranking.from_pairs(pairs, 60, draw=draw), Ranking.from_pairs(pairs[~draw], 60)
        wrong += [
            1 - metrics.concordance(worth, fit(None, None, r).transduction_) for r in rankings
        ]
    assert wrong[0] < 0.9 * wrong[1]


def test_draws_follow_their_rows_and_make_no_pair(rng):
    pairs, draw = games(rng, standard(rng, 20), 100, margin=0.5)
    judge, order = rng.integers(3, size=100), rng.permutation(20)
    ranking = Ranking.from_pairs(pairs, 20, draw=draw, judge=judge)
    assert_array_equal(ranking.pairs(), Ranking.from_pairs(pairs[~draw], 20).pairs())
    assert f"and {draw.sum()} draws" in repr(pickle.loads(pickle.dumps(ranking)))
    expected = fit(None, None, ranking).transduction_[order]
    assert_allclose(fit(None, None, ranking[order]).transduction_, expected, atol=1e-3)
    assert "draw" not in repr(Ranking.from_orders([[{0, 1}]], 2)[[0, 0]])
    assert "draw" not in repr(Ranking.from_scores([1, 1]))


@pytest.mark.parametrize("by_weight", [False, True])
def test_a_busy_pair_keeps_its_ratio(by_weight):
    others = [[a, b] if (a + b) % 2 else [b, a] for a in range(8) for b in range(max(a + 1, 2), 8)]

    def lead(wins, losses):
        pairs, counts = np.array([*others, [0, 1], [1, 0]]), [1] * len(others) + [wins, losses]
        ranking = Ranking.from_pairs(np.repeat(pairs, counts, axis=0), 8)
        if by_weight:
            ranking = Ranking.from_pairs(pairs, 8, weight=counts)
        return fit(None, None, ranking).transduction_[:2] @ [1, -1]

    assert lead(900, 100) >= lead(9, 1) > 0 > lead(100, 900)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fit(None, None, [1, 2], error=0.1), "error describes the labels, but y is None"),
        (lambda: fit(None, None, [1, 2], relation=["=", "="]), "relation describes the labels"),
        (lambda: RankPriorRegressor(limits=(0, 1)).fit(None, None, [1, 2]), "limits describes"),
        (lambda: fit(None, None, [1, 2]).validate(), "the fit had y=None"),
        (lambda: fit(None, [np.nan, np.nan], [1, 2]), "y has no labels"),
        (lambda: fit([[1], [2]], None, None), "requires y to be passed"),
        (lambda: fit(None, None, [1, 1]), "the ranking compares no rows"),
        (lambda: Ranking.from_pairs([[0, 1]], 2, draw=[2]), "draw has 2 at row 0"),
        (lambda: Ranking.from_pairs([[0, 1]], 2, draw=[True, False]), "draw has 2 rows"),
    ],
)
def test_what_needs_labels_and_bad_draws_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(("n", "each"), [(100, 500), (20, 5000)])
@pytest.mark.parametrize("noise", [0.2, 1.0, 2.0])
def test_very_many_votes_give_the_true_scores(rng, n, each, noise):
    worth = standard(rng, n)
    ranking = Ranking.from_pairs(games(rng, worth, n * each // 2, noise)[0], n)
    assert np.sqrt(np.mean((fit(None, None, ranking).transduction_ - worth) ** 2)) < 0.22


def test_more_votes_at_one_ratio_never_narrow_the_lead():
    rankings = (Ranking.from_pairs([[0, 1]] * 9 * k + [[1, 0]] * k, 2) for k in (1, 10, 1000))
    leads = [fit(None, None, ranking).transduction_ @ [1, -1] for ranking in rankings]
    assert 1 < leads[0] <= leads[1] <= leads[2] <= 2


def test_orders_of_two_are_pairs():
    pairs = [[a, b] for a in range(8) for b in range(a + 1, 8)] + [[3, 4]] * 900 + [[4, 3]] * 100
    ours, theirs = (read(pairs, 8) for read in (Ranking.from_orders, Ranking.from_pairs))
    assert_allclose(fit(None, None, ours).transduction_, fit(None, None, theirs).transduction_)


def test_draws_do_not_inflate_the_scale():
    pairs = [[a, b] for a in range(5) for b in range(a + 1, 5)] * 3 + [[0, 5]] * 50
    model = fit(None, None, Ranking.from_pairs(pairs, 6, draw=np.arange(80) >= 30))
    assert 0.7 < model.transduction_.std() < 1.1


def test_sources_that_cancel_leave_the_scores_in_doubt(rng):
    worth = standard(rng, 100)
    ranking = Ranking.combine(a=worth, b=0.1 * rng.normal(size=100) - worth)
    posterior = fit(None, None, ranking).posterior()
    assert np.mean(posterior.mean() ** 2 + posterior.std() ** 2) == pytest.approx(1, abs=0.15)


def test_decisive_votes_leave_no_doubt_of_the_best(rng):
    pairs = games(rng, np.array([0.5, 0.2, 0, -1]), 6000)[0]
    draws = fit(None, None, Ranking.from_pairs(pairs, 4)).posterior().sample(500, random_state=0)
    assert np.mean(draws.argmax(axis=1) == 0) > 0.99


def test_votes_of_wildly_uneven_weight_give_finite_scores():
    pairs = [(2, 0), (1, 0), (2, 1), (1, 0), (2, 0)]
    uneven = Ranking.from_pairs(pairs, 3, weight=[1, 1e-3, 1, 1e12, 1e100])
    copied = Ranking.from_pairs([(1, 0)], 2)[[0] * 44 + [1]]
    for ranking in (uneven, copied):
        found = RankPriorRegressor().fit(None, None, ranking).transduction_
        assert -4 < found[0] < found[-1] < 4
