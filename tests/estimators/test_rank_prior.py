"""RankPriorRegressor on planted functions: what it gains, what it risks, and what it reports."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from rankqp import Ranking, RankPriorRegressor
from rankqp.gp.sources import trend

N_LABELS, N_ROWS = 15, 135


def function(X):
    return np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] / 2 + X[:, 1] / 2


class Planted:
    """Noisy targets, of which the first few are measured."""

    def __init__(self, seed, n=N_ROWS, noise=0.2):
        self.rng = np.random.default_rng(seed)
        self.X, self.new = np.split(self.rng.uniform(-2, 2, (n + 300, 3)), [n])
        self.target = function(self.X) + noise * self.rng.normal(size=n)
        self.y = np.where(np.arange(n) < N_LABELS, self.target, np.nan)
        self.junk = self.rng.normal(size=n)

    def fit(self, ranking=None):
        return RankPriorRegressor().fit(self.X, self.y, ranking)

    def error(self, model):
        return np.mean((model.predict(self.new) - function(self.new)) ** 2)

    def width(self, model):
        return np.ptp(model.predict_interval(self.new), axis=0).mean()

    def orders(self, count, size):
        lists = [self.rng.choice(len(self.X), size, replace=False) for _ in range(count)]
        return [rows[np.argsort(-self.target[rows])] for rows in lists]

    def pairs(self, flipped):
        pairs = np.array(self.orders(400, 2))
        flip = self.rng.random((400, 1)) < flipped
        return Ranking.from_pairs(np.where(flip, pairs[:, ::-1], pairs), len(self.X))


def error_ratio(ranking, seeds, baseline=lambda case: None):
    cases = [Planted(seed) for seed in seeds]
    ours, base = (sum(c.error(c.fit(make(c))) for c in cases) for make in (ranking, baseline))
    return ours / base


def every_other(case, start=0):
    return np.where(np.arange(N_ROWS) % 2 == start, case.target, np.nan)


def halves(case):
    return Ranking.combine(even=every_other(case), odd=every_other(case, 1))


GOOD = {
    "scores": lambda c: c.target,
    "unmeasured rows only": lambda c: np.where(np.isnan(c.y), c.target, np.nan),
    "noisy": lambda c: c.target + 0.5 * c.junk,
    "five grades": lambda c: np.clip(c.target.round(), -2, 2),
    "pass or fail": lambda c: c.target > 0,
    "groups": lambda c: Ranking.from_scores(c.target, group=np.arange(N_ROWS) // 5),
    "overlapping orders": lambda c: Ranking.from_orders(c.orders(40, 6), N_ROWS),
    "pairs with mistakes": lambda c: c.pairs(flipped=0.1),
    "two sources": halves,
}
BAD = {
    "noise": lambda c: c.junk,
    "coin flips": lambda c: c.pairs(flipped=0.5),
    "another function": lambda c: np.cos(2 * c.X[:, 2]),
}


@pytest.mark.parametrize("kind", GOOD)
def test_every_kind_of_ranking_halves_the_error(kind):
    assert error_ratio(GOOD[kind], range(3)) < 0.5


@pytest.mark.parametrize("kind", BAD)
def test_a_bad_ranking_costs_little_and_gets_no_credit(kind):
    assert error_ratio(BAD[kind], range(8)) < 1.05
    cases = map(Planted, range(8))
    assert {c.fit(BAD[kind](c)).report_["ranking"].verdict for c in cases} == {"no evidence"}


@pytest.mark.parametrize("copied", [slice(N_LABELS), slice(N_LABELS, None), slice(None)])
@pytest.mark.parametrize(
    ("jitter", "has_item", "most"), [(0, False, 1.3), (0.01, True, 1.3), (0.01, False, 2)]
)
def test_copies_of_rows_are_not_fresh_evidence(copied, jitter, has_item, most):
    case = Planted(0)
    expected = case.fit(case.target)
    rows = np.r_[np.arange(N_ROWS), np.arange(N_ROWS)[copied], np.arange(N_ROWS)[copied]]
    rows = case.rng.permutation(rows)
    y, scores = np.array([case.y, case.target])[:, rows]
    y, scores = [y, scores] + jitter * case.rng.normal(size=(2, len(rows)))
    model = RankPriorRegressor().fit(case.X[rows], y, scores, item=rows if has_item else None)
    assert model.report_["ranking"].verdict == "helps"
    assert case.error(model) < most * case.error(expected)
    if has_item or not jitter:
        assert case.width(model) == pytest.approx(case.width(expected), rel=0.2)


@pytest.mark.parametrize(
    ("n_labels", "copies"),
    [(10, 30), (4, 3), (20, [500] + [1] * 19)],
    ids=["many copies", "few labels", "one control"],
)
def test_labels_count_once_however_often_they_are_copied(n_labels, copies):
    case = Planted(0)
    case.y[n_labels:] = np.nan
    rows = np.r_[np.repeat(np.arange(n_labels), copies), n_labels:N_ROWS]
    scores = np.where(np.isnan(case.y), case.target, np.nan)
    model = RankPriorRegressor().fit(case.X[rows], case.y[rows], scores[rows])
    expected = case.fit(scores)  # not the same fit: the copies still move the columns' scaling
    assert case.error(model) == pytest.approx(case.error(expected), rel=0.3)
    assert case.width(model) == pytest.approx(case.width(expected), rel=0.2)


def test_the_levels_of_a_design_count_in_full():
    dose = np.repeat([0.0, 1, 2], 20)[:, None]
    y = np.repeat([0.0, 5, 1], 20) + 0.1 * np.random.default_rng(0).normal(size=60)
    assert_allclose(RankPriorRegressor().fit(dose, y).predict(dose[::20]), [0, 5, 1], atol=0.1)


def test_one_item_in_several_groups_is_one_item():
    case, rows = Planted(0), np.tile(np.arange(N_ROWS), 3)
    ranking = Ranking.from_scores(case.target[rows], group=np.arange(len(rows)) // N_ROWS)
    model = RankPriorRegressor().fit(case.X[rows], case.y[rows], ranking)
    expected = case.fit(case.target)
    assert case.error(model) == pytest.approx(case.error(expected), rel=0.3)
    assert case.width(model) == pytest.approx(case.width(expected), rel=0.2)


def test_an_interval_includes_the_scatter_of_replicates():
    rng, x = np.random.default_rng(0), np.repeat(np.linspace(-2, 2, 30), 5)[:, None]
    model = RankPriorRegressor().fit(x, x[:, 0] + 0.2 * rng.normal(size=150))
    assert np.ptp(model.predict_interval(x), axis=0).mean() == pytest.approx(3.29 * 0.2, rel=0.2)


def test_discrete_features_are_looked_up_and_not_merged():
    rng = np.random.default_rng(0)
    X, by_cell = rng.integers(2, size=(400, 5)), rng.normal(size=32)
    target = by_cell[X @ 2 ** np.arange(5)]
    model = RankPriorRegressor().fit(X[:200], target[:200] + 0.1 * rng.normal(size=200))
    assert model.score(X[200:], target[200:]) > 0.95


@pytest.mark.parametrize("spread", ["one heavy pair", "log-normal"])
def test_a_few_heavy_pairs_do_not_drown_the_rest(spread):
    def weighted(case):
        weight = case.rng.lognormal(0, 3, 400) if spread == "log-normal" else [1e4] + [1] * 399
        return Ranking.from_pairs(case.orders(400, 2), N_ROWS, weight=weight)

    assert error_ratio(weighted, range(3)) < 0.5


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_the_widest_range_of_weights_is_capped():
    case = Planted(0)
    pairs = case.orders(400, 2)
    wide, even = (
        case.fit(Ranking.from_pairs(pairs, N_ROWS, weight=weight)).predict(case.new)
        for weight in ([1e100] + [1e-300] * 399, None)
    )
    assert np.std(wide - even) < 0.03 * np.std(even)


def test_many_light_pairs_are_not_lost_beside_heavy_ones():
    def weighted(heavy):
        weight = [heavy] * 60 + [1] * 340
        return lambda case: Ranking.from_pairs(case.orders(400, 2), N_ROWS, weight=weight)

    assert error_ratio(weighted(45), range(6), baseline=weighted(1)) < 1.5


def test_junk_does_not_spoil_a_good_source():
    def both(case):
        return Ranking.combine(good=case.target, junk=case.junk)

    assert error_ratio(both, range(3), baseline=GOOD["scores"]) < 1.05
    case = Planted(0)
    good, junk = case.fit(both(case)).report_.values()
    assert (good.verdict, junk.verdict) == ("helps", "no evidence")
    assert junk.weight < 0.05 < 0.95 < good.weight
    assert abs(junk.agreement) < 0.3 < 0.9 < good.agreement


def test_two_sources_beat_one():
    assert error_ratio(halves, range(3), baseline=every_other) < 0.8


def test_many_partial_sources_do_as_well_as_one_with_groups():
    def fifths(case):
        parts = np.where(np.arange(N_ROWS) % 5 == np.arange(5)[:, None], case.target, np.nan)
        return Ranking.combine(**dict(zip("abcde", parts, strict=True)))

    def grouped(case):
        return Ranking.from_scores(case.target, group=np.arange(N_ROWS) % 5)

    assert error_ratio(fifths, range(8), baseline=grouped) < 1.15


def test_the_report_prints_as_a_table():
    case = Planted(0)
    report = case.fit(Ranking.combine(simulation=case.target, empty=np.ones(N_ROWS))).report_
    assert str(report).splitlines() == [
        "source      verdict      weight  agreement",
        f"simulation  helps          1.00       {report['simulation'].agreement:.2f}",
        "empty       no evidence    0.00       0.00",
    ]
    assert not case.fit().report_


def test_a_reversed_source_is_named_and_read_backwards():
    case = Planted(0)
    with pytest.warns(UserWarning, match="'energy' looks reversed") as caught:
        model = case.fit(Ranking.combine(energy=-case.target))
    assert caught[0].filename == __file__
    assert model.report_["energy"].verdict == "reversed"
    assert model.report_["energy"].agreement < -0.9
    assert_allclose(model.predict(case.new), case.fit(case.target).predict(case.new), atol=0.01)


@pytest.mark.parametrize(("end", "sign"), [("top", 1), ("bottom", -1)])
def test_labels_at_one_end_get_a_warning(end, sign):
    case = Planted(0)
    case.y = np.where(
        sign * case.target > np.quantile(sign * case.target, 0.85), case.target, np.nan
    )
    with pytest.warns(UserWarning, match=f"cover only the {end} of the ranking"):
        case.fit(case.target)


@pytest.mark.parametrize("coverage", [0.5, 0.9])
def test_intervals_cover_what_they_claim(coverage):
    new, listed = [], []
    for case in map(Planted, range(20)):
        model = case.fit(case.target + 0.3 * case.junk)
        measured = function(case.new) + 0.2 * case.rng.normal(size=len(case.new))
        low, high = model.predict_interval(case.new, coverage)
        new.append((low < measured) & (measured < high))
        low, high = model.transduction_interval(coverage)
        listed.append(((low < case.target) & (case.target < high))[N_LABELS:])
    for covered in (new, listed):  # with 15 labels and little noise, the prior widens them
        assert coverage - 0.05 < np.mean(covered) < {0.5: 0.66, 0.9: 0.97}[coverage]


def test_intervals_hold_at_the_ends_of_an_exact_list():
    inside = []
    for case in map(Planted, range(20)):
        low, high = case.fit(case.target).transduction_interval()
        ends = np.argsort(case.target)[np.r_[:7, -7:0]]
        inside += list(((low < case.target) & (case.target < high))[ends[ends >= N_LABELS]])
    assert np.mean(inside) > 0.8


@pytest.mark.parametrize("coverage", [0, 1, 90, np.nan, "0.9"])
def test_coverage_must_be_a_share(coverage):
    with pytest.raises(ValueError, match="coverage must be between 0 and 1"):
        Planted(0).fit().transduction_interval(coverage)


def test_transduction_uses_what_the_list_knows_and_the_features_do_not():
    case = Planted(0, noise=1.0)
    scores = np.where(np.arange(N_ROWS) < N_ROWS - 10, case.target, np.nan)
    model, listed = case.fit(scores), slice(N_LABELS, -10)
    predicted = model.predict(case.X)
    errors = [np.mean((p - case.target)[listed] ** 2) for p in (model.transduction_, predicted)]
    assert errors[0] < 0.2 * errors[1]
    assert_allclose(model.transduction_[-10:], predicted[-10:])
    widths = np.ptp([model.transduction_interval(), model.predict_interval(case.X)], axis=1)
    assert widths[0, listed].mean() < 0.6 * widths[1, listed].mean()
    assert_allclose(*widths[:, -10:])


def test_a_skewed_target_is_predicted_in_its_own_shape():
    case = Planted(0, noise=0.05)
    model = RankPriorRegressor().fit(case.X, np.exp(case.y / 2), case.target)
    (low, high), predicted = model.predict_interval(case.new), model.predict(case.new)
    truth = np.exp(function(case.new) / 2)
    assert np.mean((predicted - truth) ** 2) < 0.15 * truth.var()
    assert np.mean((high - low)[truth > 1.5]) > 1.3 * np.mean((high - low)[truth < 0.7])


def test_many_labels_find_the_features_that_matter():
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (420, 8))
    y = np.sin(X[:, 0]) * X[:, 1] + X[:, 0] ** 2
    model = RankPriorRegressor().fit(X[:120], y[:120] + 0.1 * rng.normal(size=120))
    assert model.score(X[120:], y[120:]) > 0.99


def test_a_thousand_sparse_binary_features():
    rng = np.random.default_rng(0)
    X = rng.random((620, 1000)) < rng.beta(0.3, 8, 1000)
    target = X @ rng.normal(size=1000)
    y, table = np.where(np.arange(320) < 20, target[:320], np.nan), sparse.csr_array(X[:320])
    alone, ranked = (RankPriorRegressor().fit(table, y, r) for r in (None, target[:320]))
    assert ranked.report_["ranking"].verdict == "helps"
    assert ranked.score(X[320:], target[320:]) > alone.score(X[320:], target[320:]) + 0.3


def test_one_label_is_too_few_and_two_give_wide_intervals():
    case = Planted(0)
    many = np.ptp(case.fit(case.target).predict_interval(case.new), axis=0)
    case.y[2:] = np.nan
    assert np.ptp(case.fit(case.target).predict_interval(case.new), axis=0).mean() > 3 * many.mean()
    case.y[1] = np.nan
    with pytest.raises(ValueError, match="at least 2 labels are needed"):
        case.fit(case.target)


def outputs(model, new, rows=slice(None)):
    listed = np.array([model.transduction_, *model.transduction_interval()])[:, rows]
    return np.hstack([[model.predict(new), *model.predict_interval(new)], listed])


@pytest.mark.parametrize("kind", ["scores", "groups", "pairs with mistakes", "two sources"])
@pytest.mark.parametrize("sampled", [False, True])
def test_row_order_units_and_a_constant_column_make_no_difference(kind, sampled, monkeypatch):
    if sampled:
        monkeypatch.setattr(trend, "MAX_CENTRES", 40)
        monkeypatch.setattr(trend, "MAX_ROWS", 80)
    case = Planted(0)
    ranking, order = GOOD[kind](case), case.rng.permutation(N_ROWS)

    def recoded(X):
        return np.insert(X * [1e-6, 1, 1e9] + [0, 1000, 0], 1, 7.0, axis=1)

    model = RankPriorRegressor().fit(
        recoded(case.X)[order], 1e-9 * case.y[order] + 1e-7, ranking[order]
    )
    found = 1e9 * (outputs(model, recoded(case.new), np.argsort(order)) - 1e-7)
    assert_allclose(found, outputs(case.fit(ranking), case.new), atol=1e-3)


def test_a_long_list_gains_more_and_needs_no_square_matrix(monkeypatch):
    monkeypatch.setattr(trend, "MAX_CENTRES", 128)
    short, long = Planted(0), Planted(0, n=8000)
    tracemalloc.start()
    try:
        model = long.fit(long.target)
        model.transduction_interval()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8000**2  # a byte for each entry
    assert long.error(model) < 0.7 * short.error(short.fit(short.target))
