"""RankPriorRegressor on imperfect evidence: bounds, wild labels, judges, and no features."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose
from problems import Smooth
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_validate

from rankqp import LabelledKFold, Ranking, RankPriorRegressor
from rankqp.exceptions import OutlierWarning, ReversedRankingWarning


def fit(X, y, ranking=None, **options):
    return RankPriorRegressor().fit(X, y, ranking, **options)


def censored(case, sign=1):
    """The labels with the top third of sign · y cut off, and their relations."""
    limit = np.quantile(sign * case.target, 2 / 3)
    cut = sign * case.y > limit
    return np.where(cut, sign * limit, case.y), np.where(cut, ">" if sign > 0 else "<=", "=")


@pytest.mark.parametrize("sign", [1, -1])
def test_bounds_do_far_better_than_taking_them_as_values(sign):
    errors, covered = np.zeros(2), []
    for case in (Smooth(seed, n_labels=40) for seed in range(4)):
        y, relation = censored(case, sign)
        model = fit(case.X, y, case.scores, relation=relation)
        errors += case.error(model), case.error(fit(case.X, y, case.scores))
        covered.append(case.covered(model))
    assert errors[0] < 0.6 * errors[1]
    assert np.mean(covered) > 0.8


def test_a_bound_that_any_value_would_meet_says_nothing():
    case = Smooth(0)
    y, relation = case.y.copy(), np.full(150, None)
    y[np.argmax(np.where(case.rest, case.target, -9))] = np.nanmin(y)
    relation[y != case.y] = np.where(np.isnan(y), None, ">")[y != case.y]
    bounded, plain = (
        fit(case.X, y, case.scores, relation=relation),
        fit(case.X, case.y, case.scores),
    )
    assert np.std(bounded.transduction_ - plain.transduction_) < 0.03


def test_bounds_beyond_the_centres_count_too():
    case = Smooth(0, 300, n_labels=220)
    y, relation = censored(case)
    assert case.error(fit(case.X, y, case.scores, relation=relation)) < 0.2


@pytest.mark.parametrize(("sign", "kind"), [(">", "lower"), ("<=", "upper")])
def test_labels_that_are_all_bounds_on_one_side_are_refused(sign, kind):
    case = Smooth(0)
    with pytest.raises(ValueError, match=f"every label is a {kind} bound"):
        fit(case.X, case.y, case.scores, relation=np.where(case.rest, "=", sign))


def test_a_bound_is_never_scored_and_relations_are_routed():
    case = Smooth(0, 60)
    y, relation = censored(case)
    exact = ~case.rest & (relation == "=")
    with sklearn.config_context(enable_metadata_routing=True):
        found = cross_validate(
            RankPriorRegressor(),
            case.X,
            y,
            cv=LabelledKFold(2),
            params={"ranking": case.scores, "relation": relation},
            return_indices=True,
        )
    train, test = (found["indices"][part][0] for part in ("train", "test"))
    model = fit(case.X[train], y[train], case.scores[train], relation=relation[train])
    test = test[exact[test]]
    assert found["test_score"][0] == pytest.approx(r2_score(y[test], model.predict(case.X[test])))


@pytest.mark.parametrize("distance", [8, -8, 80, 1e12])
def test_a_mistyped_label_is_named_and_survived(distance):
    for case in map(Smooth, range(3)):
        y = case.y.copy()
        y[7] += distance * case.target.std()
        with pytest.warns(OutlierWarning, match="at row 7, which") as caught:
            model = fit(case.X, y, case.scores)
        assert caught[0].filename == __file__
        assert case.error(model) < 1.5 * case.error(fit(case.X, case.y, case.scores))


@pytest.mark.parametrize("read", [Ranking.from_scores, Ranking.from_estimates])
@pytest.mark.parametrize("distance", [8, 80])
def test_a_high_place_is_not_enough_to_vouch_for_a_mistyped_label(read, distance):
    for case in (Smooth(seed, 300) for seed in range(3)):
        row = np.argsort(-case.scores)[9]
        case.y[case.scores > case.scores[row]] = np.nan
        clean = case.error(fit(case.X, case.y, read(case.scores)))
        case.y[row] = case.target[row] + distance * case.target.std()
        with pytest.warns(OutlierWarning, match=f"at row {row}, which"):
            assert case.error(fit(case.X, case.y, read(case.scores))) < 1.5 * clean


def test_wild_labels_cannot_hide_behind_each_other_or_behind_bounds():
    case = Smooth(0, n_labels=40)
    y, relation = censored(case)
    wild = np.flatnonzero(relation == "=")[:3]
    y[wild] = -999
    with pytest.warns(OutlierWarning, match=".*".join(f"row {row}," for row in wild)):
        assert case.error(fit(case.X, y, case.scores, relation=relation)) < 0.25


def test_one_wild_label_is_found_among_many():
    case = Smooth(0, 700, n_labels=600)
    case.y[123] = 50
    with pytest.warns(OutlierWarning, match="y has 50 at row 123, which"):
        assert case.error(fit(case.X, case.y, case.scores)) < 0.12


@pytest.mark.parametrize("read", [Ranking.from_scores, Ranking.from_estimates])
def test_an_extreme_value_that_the_ranking_supports_is_believed(read):
    case = Smooth(0)
    case.scores[7] = case.y[7] = 8 * case.target.std()
    found = fit(case.X, case.y, read(case.scores)).transduction_  # a warning would be an error
    assert found[7] > 1.2 * np.delete(found, 7).max()


def chain(case):
    order = np.argsort(-case.target)
    return np.c_[order[:-1], order[1:]]


def test_a_chain_or_windows_come_close_to_the_whole_order():
    case = Smooth(0)
    order = np.argsort(-case.target)
    windows = Ranking.from_orders([order[k : k + 6] for k in range(0, 147, 3)], 150)
    whole, alone = (case.error(fit(case.X, case.y, r)) for r in (case.target, None))
    for ranking in (Ranking.from_pairs(chain(case), 150), windows):
        assert case.error(fit(case.X, case.y, ranking)) < whole + (alone - whole) / 3


@pytest.mark.filterwarnings("ignore::rankqp.exceptions.OutlierWarning")
def test_a_contradicted_chain_keeps_honest_intervals():
    covered = []
    for case in map(Smooth, range(12)):
        pairs, broken = chain(case), case.rng.integers(149)
        pairs[broken] = pairs[broken, ::-1]
        covered.append(case.covered(fit(case.X, case.y, Ranking.from_pairs(pairs, 150))))
    assert np.mean(covered) > 0.85


def votes(case, count, kind):
    """Random pairs, by a judge who is good, guesses, or is reversed."""
    n = len(case.target)
    first = case.rng.integers(n, size=count)
    pairs = np.c_[first, (first + case.rng.integers(1, n, count)) % n]
    seen = {"good": 1, "guess": 0, "reversed": -1}[kind] * case.target[pairs]
    seen += 0.4 * case.rng.normal(size=pairs.shape)
    return np.where(seen[:, :1] > seen[:, 1:], pairs, pairs[:, ::-1])


KINDS = ["good", "guess", "good", "reversed", "guess", "good"]


def test_judges_are_told_apart_and_read_accordingly():
    case = Smooth(0, 80, n_labels=12)
    pairs = np.vstack([votes(case, 200, kind) for kind in KINDS] + [votes(case, 3, "guess")])
    judge = [*np.repeat([f"{kind} {k}" for k, kind in enumerate(KINDS)], 200), *["new"] * 3]
    ranking = Ranking.from_pairs(pairs, 80, judge=judge)
    model, blind = fit(None, case.y, ranking), fit(None, case.y, Ranking.from_pairs(pairs, 80))
    judges = model.report_["ranking"].judges
    expected = [{"good": 0.9, "guess": 0, "reversed": -0.9}[kind] for kind in KINDS]
    assert_allclose([judges[name] for name in judge[:1200:200]], expected, atol=0.25)
    assert abs(judges["new"]) < 0.85
    assert blind.report_["ranking"].judges == {}
    assert case.error(model) < 0.7 * case.error(blind)
    sliced = fit(None, case.y[:60], ranking[:60]).report_["ranking"].judges
    assert sliced["reversed 3"] < -0.7 < 0.7 < sliced["good 0"]


def test_judges_of_orders():
    case = Smooth(0, 40, n_labels=10)
    lists = [case.rng.choice(40, 5, replace=False) for _ in range(120)]
    orders = [
        rows[np.argsort((1 if k % 4 == 0 else -1) * case.scores[rows])]
        for k, rows in enumerate(lists)
    ]
    model = fit(None, case.y, Ranking.from_orders(orders, 40, judge=np.arange(120) % 4))
    assert_allclose(list(model.report_["ranking"].judges.values()), [-1, 1, 1, 1], atol=0.1)
    assert case.error(model) < 0.4


def test_judges_with_items_of_their_own_are_told_apart_as_sources():
    case = Smooth(0, 120, n_labels=40)
    own = {name: np.arange(120) % 3 == k for k, name in enumerate(("a", "b", "backwards"))}
    sources = {name: np.where(rows, case.scores, np.nan) for name, rows in own.items()}
    sources["backwards"] *= -1
    with pytest.warns(ReversedRankingWarning, match="backwards"):
        report = fit(None, case.y, Ranking.combine(**sources)).report_
    assert [report[name].verdict for name in own] == ["helps", "helps", "reversed"]


def test_sources_that_agree_get_the_weight():
    case = Smooth(1, 80, n_labels=12)
    panels = {
        f"{kind} {k}": Ranking.from_pairs(votes(case, 250, kind), 80)
        for k, kind in enumerate(KINDS)
    }
    with pytest.warns(ReversedRankingWarning, match="'reversed 3'"):
        report = fit(None, case.y, Ranking.combine(**panels)).report_
    verdicts = {"good": "helps", "guess": "no evidence", "reversed": "reversed"}
    assert [found.verdict for found in report.values()] == [verdicts[kind] for kind in KINDS]
    assert report["guess 1"].weight + report["guess 4"].weight < 0.1


def test_no_features():
    case = Smooth(0)
    model = fit(None, pd.Series(case.y), Ranking.from_estimates(case.scores))
    assert model.n_features_in_ == 0
    assert case.error(model) < 0.25
    assert_allclose(model.predict(None, scores=case.scores), model.transduction_)
    assert_allclose(fit(None, case.y).transduction_, np.nanmean(case.y), atol=0.05)
    with pytest.raises(ValueError, match="transduction_"):
        model.predict(None)
    with pytest.raises(ValueError, match="0 feature"):
        fit(case.X[:, :0], case.y)


@pytest.mark.filterwarnings("ignore::rankqp.exceptions.ReversedRankingWarning")
@pytest.mark.parametrize("sign", [1, -1])
def test_support_holds_in_a_short_list_and_not_for_any_distance(sign):
    case = Smooth(0, 50)
    top = np.argmax(case.scores)
    ranking = Ranking.combine(good=sign * case.scores, junk=case.rng.normal(size=50))
    case.y[top] = case.target[top] + 8
    assert np.argmax(fit(case.X, case.y, ranking).transduction_) == top
    case.y[top] = 1000
    with pytest.warns(OutlierWarning, match=f"at row {top},"):
        fit(case.X, case.y, ranking)


def test_a_typo_among_a_few_grades():
    case = Smooth(0)
    y = np.where(case.rest, np.nan, 1.0 + np.digitize(case.target, [-0.5, 0.5]))
    y[3] = 33
    with pytest.warns(OutlierWarning, match="33 at row 3,"):
        assert fit(case.X, y, case.scores).transduction_.max() < 4


def test_bounds_at_a_single_limit_are_refused():
    with pytest.raises(ValueError, match="fixes no scale"):
        fit(None, np.zeros(4), np.arange(4), relation=["<", "<", ">", ">"])


def test_the_one_right_judge_of_a_reversed_panel():
    case = Smooth(0, 60)
    pairs = np.vstack([votes(case, 200, kind) for kind in ("good", "reversed", "reversed")])
    with pytest.warns(ReversedRankingWarning):
        model = fit(None, case.y, Ranking.from_pairs(pairs, 60, judge=np.arange(600) // 200))
    assert_allclose(list(model.report_["ranking"].judges.values()), [1, -1, -1], atol=0.25)


def test_a_log_normal_target_goes_on_rising_past_its_bounds():
    covered = []
    for case in (Smooth(seed, 200, n_labels=40) for seed in range(3)):
        target, limit = 10**case.target, np.quantile(10**case.target, 0.7)
        relation = np.where(10**case.y > limit, ">", "=")
        ranking = Ranking.from_estimates(10**case.scores)
        model = fit(case.X, np.minimum(10**case.y, limit), ranking, relation=relation)
        low, high = model.transduction_interval()
        covered.append(np.mean(((low < target) & (target < high))[target > limit]))
    assert np.mean(covered) > 0.7
