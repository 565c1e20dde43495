"""Groups' means, batches from libraries, the next pairs, validation by groups, and importances."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import Smooth
from scipy import sparse
from sklearn.datasets import make_friedman1

import rankqp
from rankqp import Ranking, RankPriorRegressor, metrics
from rankqp.exceptions import LabelCoverageWarning, OutlierWarning, ReplicatesWarning
from rankqp.inputs import tables


def fit(X, y, ranking=None, **options):
    return RankPriorRegressor().fit(X, y, ranking, **options)


def first(target, n):
    return np.where(np.arange(len(target)) < n, target, np.nan)


@pytest.mark.parametrize("noise", [True, False])
def test_a_groups_mean_is_that_of_the_draws_and_of_the_trusted_labels(noise):
    case, names = Smooth(0, 60), np.resize(["c", "a", "b"], 60)
    case.y[3], relation = 99, np.where(np.arange(60) == 4, ">", "=")
    with pytest.warns(OutlierWarning):
        rows = fit(case.X, case.y, case.scores, relation=relation).posterior(noise=noise)
    draws, means = rows.sample(20_000, 0), rows.by_group(pd.Series(names))
    if noise:
        draws[:, np.r_[:3, 5:25]] = case.y[np.r_[:3, 5:25]]
    expected = np.transpose([draws[:, names == name].mean(axis=1) for name in "abc"])
    spread = expected.std(axis=0)
    assert (list(means.groups), len(means), rows.groups) == (["a", "b", "c"], 3, None)
    assert_allclose(means.mean(), expected.mean(axis=0), atol=0.03 * spread.min())
    assert_allclose(means.std(), spread, rtol=0.06)
    assert_allclose(
        means.interval(), np.quantile(expected, [0.05, 0.95], axis=0), atol=0.2 * spread.min()
    )
    assert_allclose(means.cdf(means.quantile(0.3)), 0.3, atol=0.002)
    assert_allclose(np.corrcoef(means.sample(20_000, 1).T), np.corrcoef(expected.T), atol=0.04)
    assert_array_equal(means.std(), rows.by_group(names).std())


def test_groups_intervals_cover_their_means():
    covered = []
    for rng in map(np.random.default_rng, range(12)):
        system, effect = np.tile(np.arange(8), 40), 0.5 * rng.normal(size=(2, 8))
        y = effect[0, system] + rng.normal(size=320)
        judge = y + effect[1, system] + 0.7 * rng.normal(size=320)
        X = pd.DataFrame({"system": np.array(list("abcdefgh"))[system]})
        low, high = (
            fit(X, first(y, 48), Ranking.from_estimates(judge))
            .posterior()
            .by_group(system)
            .interval()
        )
        covered.append(
            (low < y.reshape(40, 8).mean(axis=0)) & (y.reshape(40, 8).mean(axis=0) < high)
        )
    assert 0.83 < np.mean(covered) < 0.98


def test_a_group_that_is_all_measured_is_known_and_bad_groups_are_refused():
    case = Smooth(0, 40, n_labels=10)
    frame = pd.DataFrame(case.X)
    rows = fit(frame, case.y, case.scores).posterior()
    means = rows.by_group(case.rest)
    assert_allclose([means.mean()[0], *np.array(means.interval())[:, 0]], case.y[:10].mean())
    for group, message in (
        ([1, 2], "group has 2 rows, but the posterior has 40"),
        ([None] + [1] * 39, "group is missing at row 0"),
        (frame[0].sort_values() > 0, "index in another order"),
    ):
        with pytest.raises(ValueError, match=message):
            rows.by_group(group)


def test_rows_that_look_alike_are_still_different_items(rng):
    target = rng.normal(size=500)
    grade = np.digitize(target + 0.3 * rng.normal(size=500), [-1.2, -0.4, 0.4, 1.2])
    X = pd.DataFrame({"kind": rng.choice(["a", "b"], 500)})
    assert set(grade[fit(X, first(target, 30), grade).suggest(10)]) == {4}


def test_the_best_of_a_long_library_are_found_among_fitted_and_new_rows(monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_ROWS", 9000)
    case = Smooth(0, 50_000, n_labels=30)
    model = fit(case.X, case.y, Ranking.from_estimates(case.target))
    model.save(file := io.BytesIO())
    new, best = {"X": case.X, "scores": case.target}, np.argsort(-case.target)[:96]
    for picked in (model.suggest(96), rankqp.load(io.BytesIO(file.getvalue())).suggest(96, **new)):
        assert len(np.intersect1d(picked, best)) >= 80
    picked = model.suggest(20, goal="smallest", among=case.X[:, 2] > 0, pending=[49_999], **new)
    assert (case.X[picked, 2] > 0).all()
    assert (case.target[picked] < np.quantile(case.target, 0.003)).all()


@pytest.mark.parametrize("goal", ["largest", "accuracy"])
def test_new_rows_that_are_pending_or_not_allowed_are_not_suggested(goal):
    case = Smooth(0)
    model = fit(case.X, case.y, case.scores)
    under_way = model.suggest(5, goal=goal, X=case.new)
    picked = model.suggest(
        95, goal=goal, X=case.new, among=np.r_[under_way, :100], pending=under_way
    )
    assert len(set(picked)) == 95
    assert set(picked) <= set(range(100)) - set(under_way)
    with pytest.raises(ValueError, match="only 195 rows are unmeasured and not pending"):
        model.suggest(196, goal=goal, X=case.new, pending=under_way)


@pytest.mark.parametrize(("goal", "sign"), [("largest", 1), ("smallest", -1)])
@pytest.mark.parametrize("y", [first(np.zeros(150), 20), None], ids=["all 0", "none"])
def test_with_nothing_active_yet_it_follows_the_ranking(goal, sign, y):
    case = Smooth(0)
    picked = fit(case.X, y, case.scores).suggest(5, goal=goal)
    assert set(picked) < set(np.argsort(-sign * case.scores)[:10])


@pytest.mark.parametrize("goal", ["largest", "accuracy"])
def test_a_batch_copies_neither_a_measured_item_nor_a_pending_one(goal):
    case, item = Smooth(0, 60, n_labels=15), np.tile(np.arange(60), 3)
    model = fit(case.X[item], np.r_[case.y, np.full(120, np.nan)], case.scores[item], item=item)
    earlier = model.suggest(10, goal=goal)
    later = model.suggest(10, goal=goal, pending=earlier)
    assert len(set(item[np.r_[:15, earlier, later]])) == 35
    assert set(item[model.suggest(50, goal=goal)[:45]]) == set(range(15, 60))


def test_pending_rows_send_a_batch_for_accuracy_elsewhere(rng):
    x = np.r_[rng.normal(0, 0.3, 20), rng.normal(-3, 0.1, 20), rng.normal(3, 0.1, 20)][:, None]
    model = fit(x, first(np.sin(3 * x[:, 0]) + 0.05 * rng.normal(size=60), 20))
    for pending, side in ((np.r_[20:23], 1), (np.r_[40:43], -1)):
        assert side * x[model.suggest(1, goal="accuracy", pending=pending)[0], 0] > 2


def test_chosen_pairs_order_a_table_better_than_random_ones():
    wrong = np.zeros(2)
    for seed, is_chosen in np.ndindex(6, 2):
        rng, votes = np.random.default_rng(seed), np.zeros((0, 2), int)
        worth, asked = rng.normal(size=40), rng.permutation(40).reshape(20, 2)
        for _ in range(7):
            wins = worth[asked] @ [1, -1] + 0.2 * rng.normal(size=20) > 0
            votes = np.r_[votes, np.where(wins[:, None], asked, asked[:, ::-1])]
            model = fit(None, None, Ranking.from_pairs(votes, 40))
            asked = model.suggest_pairs(20) if is_chosen else rng.permutation(40).reshape(20, 2)
        wrong[is_chosen] += 1 - metrics.concordance(worth, model.transduction_)
    assert wrong[1] < 0.8 * wrong[0]


@pytest.mark.parametrize("has_labels", [True, False])
def test_pairs_are_distinct_and_among_those_given(has_labels):
    case = Smooth(0, 40, n_labels=10)
    model = fit(case.X, case.y if has_labels else None, case.scores)
    found = model.suggest_pairs(10, among=[1, 9, 20, 30, 39])
    assert len({frozenset(pair) for pair in found.tolist() if pair[0] != pair[1]}) == 10
    assert set(found.ravel()) == {1, 9, 20, 30, 39}
    with pytest.raises(ValueError, match="n is 11, but the 5 rows to choose from make 10 pairs"):
        model.suggest_pairs(11, among=np.arange(40) < 5)


def test_replicates_are_held_out_together_or_warned_of(rng):
    X, item = rng.normal(size=(2000, 2)), np.r_[np.repeat(np.arange(30), 3), 30:200]
    truth = X[:, 0] + rng.normal(size=2000)
    y = first(truth[item] + 0.1 * rng.normal(size=260), 90)
    model, blind = fit(X[item], y, item=item), fit(X[item], y)
    true = np.sqrt(np.mean((model.predict(X[30:]) - truth[30:]) ** 2))
    assert model.validate().fit.rmse == pytest.approx(true, rel=0.2)
    assert blind.validate(groups=item).fit.rmse == pytest.approx(true, rel=0.3)
    with pytest.warns(ReplicatesWarning, match="pass item to fit"):
        blind.validate()


def test_validation_at_the_top_of_a_list_says_whom_it_speaks_for():
    case = Smooth(0)
    y = np.where(case.scores > np.sort(case.scores)[-16], case.target, np.nan)
    with pytest.warns(LabelCoverageWarning):
        model = fit(case.X, y, case.scores)
    with pytest.warns(LabelCoverageWarning, match="only for rows like the labelled ones"):
        model.validate()


def test_idle_columns_get_little_importance():
    X, target = make_friedman1(340, 10, noise=1, random_state=0)
    ranking = np.where(np.arange(340) < 40, np.nan, target)
    shares = fit(X, first(target, 40), ranking).feature_importances_
    assert shares.sum() == pytest.approx(1)
    assert shares[5:].sum() < 0.05
    assert_allclose(shares[:5], [0.25, 0.25, 0.09, 0.33, 0.08], atol=0.06)  # the total effects


def test_every_kind_of_column_gets_its_share_of_the_variance(rng):
    (flag, rare), site = rng.random((2, 400)) < [[0.5], [0.05]], rng.integers(2, size=400)
    number = rng.normal(size=400)
    frame = pd.DataFrame(
        {"same": 1, "flag": flag, "site": np.array(["a", "b"])[site], "x": number, "rare": rare}
    )
    parts = np.array([np.zeros(400), 2 * flag, 3 * site, number, 3 * rare])
    model = fit(frame, parts.sum(axis=0) + 0.1 * rng.normal(size=400))
    assert_allclose(
        model.feature_importances_, parts.var(axis=1) / parts.var(axis=1).sum(), atol=0.04
    )
    assert not model.fit(sparse.csr_array(np.eye(4)), np.ones(4)).feature_importances_.any()
    assert model.fit(None, [1, 2]).feature_importances_.shape == (0,)


@pytest.mark.parametrize("seed", range(3))
def test_a_label_high_in_an_exact_list_does_not_hide_the_rows_above_it(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(5000, 3))
    target = X[:, 0] + rng.normal(size=5000)
    best = np.argsort(-target)
    y = np.where((np.arange(5000) < 30) | (np.arange(5000) == best[15]), target, np.nan)
    picks = RankPriorRegressor().fit(X, y, target).suggest(10)
    assert np.isin(picks, best[:10]).sum() >= 8


def test_scores_name_the_rows_as_x_does_and_ids_are_sorted_by_value(rng):
    scores = pd.Series(rng.normal(size=30), index=rng.permutation(30))
    model = RankPriorRegressor().fit(None, scores.where(np.arange(30) < 10), scores)
    posterior, group = model.posterior(scores=scores), pd.cut(scores, [-9, -0.5, 0.5, 9])
    assert list(posterior.by_group(group).groups) == list(group.cat.categories)
    with pytest.raises(ValueError, match="in another order"):
        posterior.by_group(group.sort_index())
    with pytest.raises(ValueError, match="in another order"):
        model.suggest(2, scores=scores, among=(scores > 0).sort_index())
    with pytest.raises(ValueError, match="in another order"):
        rankqp.plot.leaderboard(posterior, names=group.sort_index())
