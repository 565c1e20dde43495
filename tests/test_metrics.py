from itertools import permutations

import numpy as np
import pytest
import reference
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import kendalltau
from sklearn.metrics import ndcg_score, roc_auc_score

from rankqp.exceptions import TiedTargetsWarning, UndefinedMetricWarning
from rankqp.metrics import concordance, ndcg, ndcg_bound, ranking_error

LOSSES = ["zero_one", "squared", "discrete", "gamma"]
GAINS = {"linear": lambda y: y, "exponential": lambda y: 2**y - 1}
values = st.integers(0, 3) | st.integers(0, 8000).map(lambda n: n / 1000)
tables = st.lists(st.tuples(values, values, st.integers(0, 2)), min_size=4, max_size=30).map(
    lambda rows: np.array(rows, float).T
)


def measurable_groups(y, f, group):
    members = (group == name for name in np.unique(group))
    groups = [(y[rows], f[rows]) for rows in members if rows.sum() > 1 and y[rows].any()]
    assume(groups)
    return groups


@pytest.mark.filterwarnings("ignore::rankqp.exceptions.TiedTargetsWarning")
@given(tables, st.sampled_from(LOSSES), st.sampled_from([0.01, 1, 3]), st.booleans())
def test_ranking_error_equals_brute_force(table, loss, gamma, grouped):
    y, f, group = *table[:2], table[2] if grouped else None
    expected = reference.ranking_error(y, f, loss, gamma, group)
    found = ranking_error(y, f, loss=loss, gamma=gamma, group=group)
    assert found == pytest.approx(expected, rel=1e-11, abs=1e-12)


@given(tables, st.sampled_from([0.01, 1, 3]))
def test_the_gamma_loss_bounds_the_discrete_loss(table, gamma):
    y, f, group = table
    bound = ranking_error(y, f, loss="gamma", gamma=gamma, group=group)
    assert ranking_error(y, f, loss="discrete", group=group) <= bound + 1e-12


@pytest.mark.parametrize("loss", LOSSES)
def test_a_large_offset_costs_no_digits(rng, loss):
    y, f = rng.integers(0, 64, (2, 200)) / 8
    shifted = ranking_error(y + 1e12, f - 1e12, loss=loss, gamma=0.3)
    assert shifted == pytest.approx(reference.ranking_error(y, f, loss, 0.3), rel=1e-12)


def test_more_than_32_bits_of_pairs(rng):
    y = rng.random(100_000)
    f = y + rng.normal(size=len(y))
    assert ranking_error(y, f) == pytest.approx((1 - kendalltau(y, f)[0]) / 2, rel=1e-12)
    assert ranking_error(y, np.zeros(len(y))) == 0.5
    assert ndcg(y, f) == pytest.approx(ndcg_score([y], [f]), rel=1e-12)


@given(tables, st.sampled_from([*GAINS]), st.sampled_from([None, 1, 3, 100]))
def test_ndcg_equals_scikit_learns(table, gain, k):
    each = [ndcg_score([GAINS[gain](y)], [f], k=k) for y, f in measurable_groups(*table)]
    assert ndcg(*table[:2], gain=gain, k=k, group=table[2]) == pytest.approx(np.mean(each))


@given(tables, st.sampled_from([*GAINS]))
def test_the_bound_equals_brute_force_and_holds(table, gain):
    each = []
    for y, f in measurable_groups(*table):
        discount = 1 / np.log2(np.arange(len(y)) + 2)
        share = GAINS[gain](y) * [discount[np.sort(y)[::-1] == own].mean() for own in y]
        inverted = (y[:, None] > y) * ((f[:, None] < f) + 0.5 * (f[:, None] == f))
        each.append(share @ inverted.sum(axis=1) / share.sum())
    bound = ndcg_bound(*table[:2], gain=gain, group=table[2])
    assert bound == pytest.approx(np.mean(each))
    assert 1 - ndcg(*table[:2], gain=gain, group=table[2]) <= bound + 1e-12


def test_theorem_3_1_is_false_as_printed():
    y, f = np.arange(10.0, 0, -1), [9, 10, 8, 7, 6, 5, 4, 3, 2, 1]
    lost, bound = 1 - ndcg(y, f, gain="exponential"), ndcg_bound(y, f, gain="exponential")
    printed = bound / 9  # the one inverted pair is at place s = 1, and Z_s = 1 / (p − s)
    assert (round(lost, 3), round(printed, 3)) == (0.120, 0.072)
    assert lost <= bound


@pytest.mark.parametrize("gains", [*permutations([3, 1, 0])])
def test_row_order_does_not_settle_ties(gains):
    assert ndcg(gains, [7, 7, 7]) == pytest.approx(0.782510, abs=1e-6)
    assert ranking_error(gains, [7, 7, 7]) == 0.5


def test_exponential_gain_on_a_long_list():
    grades = np.arange(2000)
    assert ndcg(grades, grades, gain="exponential") == 1
    assert ndcg_bound(grades, grades, gain="exponential") == 0
    assert 0 < ndcg(grades, -grades, gain="exponential") < 0.2


@pytest.mark.parametrize("metric", [ndcg, ndcg_bound])
def test_negative_relevance_is_refused(metric):
    with pytest.raises(ValueError, match="y_true is negative at row 0"):
        metric([-2, -1, 3], [1, 2, 3])


@pytest.mark.parametrize("metric", [ndcg, ndcg_bound, ranking_error])
class TestEveryMetric:
    @pytest.mark.parametrize(("y", "group"), [([], None), ([1], None), ([1, 2], ["a", "b"])])
    def test_nothing_to_measure(self, metric, y, group):
        with pytest.warns(RuntimeWarning, match="is undefined") as caught:
            assert np.isnan(metric(y, y, group=group))
        assert caught[0].filename == __file__

    def test_only_the_order_of_the_scores_counts(self, rng, metric):
        y, f = rng.random((2, 50))
        assert metric(y, np.exp(f)) == metric(y, f)

    @pytest.mark.parametrize(
        ("y", "f", "message"),
        [
            ([1, np.nan], [1, 2], "y_true has NaN at row 1"),
            ([1, 2], [np.inf, 2], "y_score has inf at row 0"),
            ([1, 2], [1], "y_score has 1 rows, but y_true has 2"),
        ],
    )
    def test_bad_input_is_named(self, metric, y, f, message):
        with pytest.raises(ValueError, match=message):
            metric(y, f)


@given(tables, st.booleans())
def test_concordance_follows_its_definition(table, grouped):
    y, f, group = table
    above = (y[:, None] > y) & ((group[:, None] == group) | (not grouped))
    assume(above.any())
    expected = (np.sign(f[:, None] - f)[above].mean() + 1) / 2
    assert concordance(y, f, group=group if grouped else None) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("n", [63, 64, 65, 128, 4096, 100_000])
def test_concordance_of_two_classes_is_the_auc(rng, n):
    y = np.arange(n) % 3 == 0
    f = np.round(y + rng.normal(size=n), 1)
    assert concordance(y, f) == pytest.approx(roc_auc_score(y, f), rel=1e-12)


def test_mostly_tied_targets_point_to_concordance():
    y = np.r_[np.zeros(99), 1]
    with pytest.warns(TiedTargetsWarning, match=r"100% of.*metrics\.concordance") as caught:
        assert ranking_error(y, y) == 0.49
    assert caught[0].filename == __file__
    assert (concordance(y, y), concordance(y, -np.arange(100))) == (1, 0)
    with pytest.warns(UndefinedMetricWarning, match="two different targets"):
        assert np.isnan(concordance([1, 1, 2], [1, 2, 3], group=[0, 0, 1]))
