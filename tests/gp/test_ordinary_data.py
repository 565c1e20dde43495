"""RankPriorRegressor on ordinary data that lies beside a count, a cap or a clip."""

import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import Smooth
from scipy import sparse
from threadpoolctl import ThreadpoolController

from rankqp import Ranking, RankPriorRegressor
from rankqp.exceptions import OutlierWarning
from rankqp.gp import fit as fitting

each_seed = pytest.mark.parametrize("rng", range(3), indirect=True)


@pytest.fixture
def rng(request):
    return np.random.default_rng(getattr(request, "param", 0))


def fit(X, y, ranking=None, **options):
    return RankPriorRegressor().fit(X, y, ranking, **options)


def first(target, n):
    return np.where(np.arange(len(target)) < n, target, np.nan)


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


@each_seed
def test_a_skewed_feature_is_followed_into_its_tail(rng):
    x = np.exp(rng.normal(size=(300, 1)))
    model, far = fit(x, x[:, 0] * (1 + 0.02 * rng.normal(size=300))), np.linspace(10, 21, 12)
    assert_allclose(model.predict(far[:, None]), far, rtol=0.1)


def test_a_feature_that_spans_decades_does_as_well_as_its_logarithm():
    errors = np.zeros(2)
    for rng in map(np.random.default_rng, range(4)):
        log_x = rng.uniform(-3, 3, (400, 1))
        truth = np.exp(-((log_x[:, 0] + 1) ** 2))
        y, scores = truth[:200] + 0.05 * rng.normal(size=(2, 200))
        models = ((X, fit(X[:200], first(y, 25), scores)) for X in (10**log_x, log_x))
        errors += [rms(model.predict(X[200:]) - truth[200:]) for X, model in models]
    assert errors[0] < 1.5 * errors[1]


@each_seed
@pytest.mark.parametrize(("n", "noise"), [(10, 0), (30, 0), (300, 0.01)])
def test_a_straight_line_goes_on(rng, n, noise):
    x = rng.uniform(size=(n, 1))
    model = fit(x, x[:, 0] + noise * rng.normal(size=n))
    assert model.predict([[2.0]])[0] == pytest.approx(2, rel=0.05)


@each_seed
def test_a_straight_line_with_exact_estimates_goes_on(rng):
    x = rng.uniform(0, 10, (300, 1))
    target = 2 * x[:, 0] + 1
    model = fit(x, first(target, 30), Ranking.from_estimates(target))
    found = model.predict([[12.0], [12.0]], scores=[np.nan, 25])
    assert_allclose(found, 25, rtol=0.05)


@each_seed
def test_more_precise_replicates_never_give_a_wider_interval(rng):
    dose, scatter, widths = np.repeat(np.arange(1.0, 6), 10)[:, None], rng.normal(size=50), []
    for noise in (0.01, 0.1, 0.3, 0.9):
        low, high = fit(dose, 100 * dose[:, 0] + noise * scatter).predict_interval([[1.0]])
        assert 97 < low[0] < 100 < high[0] < 103
        widths.append(high[0] - low[0])
    assert widths == sorted(widths)


@each_seed
@pytest.mark.parametrize("noise", [0.2, 1.0])
def test_a_control_group_of_exact_zeros(rng, noise):
    group = np.repeat([0, 1, 2, 3], [90, 10, 10, 10])
    y = np.where(group, 2 + group + noise * rng.normal(size=120), 0)
    frame = pd.DataFrame({"group": np.array(list("abcd"))[group]})
    assert abs(fit(frame, y).predict(frame[:1])[0]) < 0.1


@pytest.mark.parametrize("n_wild", [17, 20, 40])
@pytest.mark.parametrize("is_ranked", [False, True])
def test_up_to_a_tenth_of_the_labels_may_be_wild(n_wild, is_ranked):
    case = Smooth(0, 500, n_labels=400)
    ranking, y = case.scores if is_ranked else None, case.y + 5
    clean = rms((fit(case.X, y, ranking).transduction_ - 5 - case.target)[400:])
    y[:n_wild] *= 1000
    with pytest.warns(OutlierWarning, match="at row 0,"):
        found = fit(case.X, y, ranking).transduction_
    assert rms((found - 5 - case.target)[400:]) < 1.5 * clean


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("n", [30, 100])
def test_a_link_does_not_bend_to_absorb_labels_in_too_small_a_unit(seed, n):
    case = Smooth(seed, 300, n_labels=n)
    y, ranking = case.y + 5, Ranking.from_estimates(case.scores)
    clean = rms((fit(case.X, y, ranking).transduction_ - 5 - case.target)[n:])
    y[: n // 10] /= 1000
    with pytest.warns(OutlierWarning, match="at row 0,"):
        assert rms((fit(case.X, y, ranking).transduction_ - 5 - case.target)[n:]) < 1.5 * clean


def test_a_few_actives_that_the_ranking_supports_are_not_wild(rng):
    X, scores = rng.normal(size=(300, 3)), rng.normal(size=300)
    target = 5.0 * (scores > 1.2) + 0.05 * rng.normal(size=300)
    found = fit(X, first(target, 80), scores).transduction_  # a warning would be an error
    assert found[scores > 1.6].mean() > found[scores < 0].mean() + 0.5


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("read", [Ranking.from_scores, Ranking.from_estimates])
def test_a_bound_far_away_says_nothing_or_is_wild(seed, read):
    case = Smooth(seed, 300, n_labels=30)
    row = next(row for row in np.argsort(case.scores)[150:] if row >= 30)
    y, ranking = case.y + 5, read(case.scores)
    plain, at_row = fit(case.X, y, ranking).transduction_, np.arange(300) == row
    void = fit(case.X, np.where(at_row, 1e4, y), ranking, relation=np.where(at_row, "<", "="))
    assert rms(void.transduction_ - plain) < 0.03 * case.target.std()
    with pytest.warns(OutlierWarning, match=f"500 at row {row},"):
        wild = fit(case.X, np.where(at_row, 500, y), ranking, relation=np.where(at_row, ">", "="))
    assert rms(wild.transduction_ - plain) < 0.03 * case.target.std()


def test_no_count_of_flags_is_a_step(rng):
    X = rng.random((600, 200)) < 0.5
    truth = X[:, 0] + X[:, 1] / 2
    y, scores = truth[:300] + 0.2 * rng.normal(size=(2, 300))
    models = {
        d: fit(X[:300, :d], first(y, 30), Ranking.from_estimates(scores)) for d in (64, 65, 200)
    }
    errors = {d: rms(model.predict(X[300:, :d]) - truth[300:]) for d, model in models.items()}
    assert errors[65] == pytest.approx(errors[64], rel=0.15)
    assert errors[200] < 0.2


def test_a_molecule_that_did_not_parse_is_a_gap(rng):
    X = 1.0 * (rng.random((300, 1024)) < rng.beta(0.3, 8, 1024))
    target = X @ rng.normal(size=1024)
    clean = fit(X, first(target, 30), target).predict(X[200:])
    X[100] = np.nan
    model = fit(X, first(target, 30), target)
    assert rms(model.predict(X[200:]) - clean) < 0.1 * target.std()
    assert np.isfinite(model.predict(X[[100]], return_std=True)).all()


def test_an_embedding_does_not_drown_a_category(rng):
    system, effect = rng.integers(8, size=400), np.linspace(-1, 1, 8)
    frame = (
        pd.DataFrame(rng.normal(size=(400, 384))).add_prefix("e").assign(system=system.astype(str))
    )
    frame["system"] = "s" + frame["system"]
    y = effect[system] + 0.5 * rng.normal(size=400)
    assert rms((fit(frame, first(y, 100)).transduction_ - effect[system])[100:]) < 0.25


@pytest.mark.parametrize(
    ("limits", "shape"),
    [((0, None), lambda t: np.maximum(t, 0)), ((1, 5), lambda t: np.round(3 + 2 * t).clip(1, 5))],
    ids=["floor", "ratings"],
)
def test_nothing_leaves_the_limits(limits, shape):
    case = Smooth(0, 300, n_labels=30)
    model = RankPriorRegressor(limits=limits).fit(case.X, shape(case.y), case.scores)
    for posterior in (model.posterior(), model.posterior(5 * case.new, noise=False)):
        values = np.vstack([posterior.mean(), *posterior.interval(0.99), posterior.sample(50, 0)])
        assert values.min() == limits[0]
        assert values.max() <= (limits[1] or np.inf)
    free = fit(case.X, shape(case.y), case.scores)
    errors = [rms((each.transduction_ - shape(case.target))[30:]) for each in (model, free)]
    assert errors[0] < 1.05 * errors[1]


@pytest.mark.parametrize("shape", [np.positive, np.exp])
@pytest.mark.parametrize("others", [np.nan, 0.3])
def test_a_precise_label_pins_its_row(shape, others):
    case = Smooth(0, 300, n_labels=30, score_noise=0.6)
    y = shape(case.y + 0.4 * case.rng.normal(size=300))
    model = fit(case.X, y, case.scores, error=np.where(np.arange(300) < 15, 0.01, others))
    assert_allclose(model.transduction_[:15], y[:15], atol=0.03)
    assert_allclose(model.posterior(noise=False).std()[:15], 0.01, rtol=0.6)


@pytest.mark.parametrize("rng", range(4), indirect=True)
def test_ratings_that_pile_up_at_the_top_keep_their_mean(rng):
    X, quality = rng.normal(size=(400, 3)), rng.normal(size=400)
    ratings = np.round(3 * (3.8 + 1.3 * quality)).clip(3, 15) / 3
    found = fit(X, first(ratings, 120), quality + 1.5 * rng.normal(size=400)).transduction_
    assert found.mean() == pytest.approx(ratings[:120].mean(), abs=0.15)


def test_estimates_rise_with_the_score_above_the_best_label():
    scores = np.arange(100.0)
    y = np.where((scores % 6 == 0) & (scores <= 90), scores, np.nan)
    assert (np.diff(fit(None, y, scores).transduction_[85:]) > 0).all()


def test_time_and_memory_follow_a_sparse_tables_entries(rng):
    columns = rng.choice(2**24, 50, replace=False)
    X = sparse.csr_array((np.ones(50), (np.arange(50), columns)), (50, 2**24))
    tracemalloc.start()
    try:
        predicted = fit(X, first(np.arange(50.0) % 20, 20), np.arange(50) % 20).predict(X)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2**24  # a byte for each column
    assert np.isfinite(predicted).all()


def test_numpys_error_state_makes_no_difference():
    case = Smooth(0)
    case.y[3], relation = 1e9, np.where(np.arange(150) == 5, "<", "=")

    def everything():
        model = fit(
            case.X, case.y, Ranking.combine(a=case.scores, b=case.X[:, 0]), relation=relation
        )
        posterior = model.posterior(100 * case.new)
        summaries = posterior.mean(), posterior.std(), posterior.cdf(1e30), *posterior.interval()
        return np.concatenate([*summaries, *posterior.sample(2, 0), model.suggest(3)])

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", OutlierWarning)
        expected = everything()
        with np.errstate(all="raise"):
            assert_array_equal(everything(), expected)


def test_a_fit_leaves_the_blas_threads_alone(monkeypatch):
    pools, seen, infer = ThreadpoolController().select(user_api="blas"), set(), fitting.infer

    def watched(*arguments):
        seen.update(pool["num_threads"] for pool in pools.info())
        return infer(*arguments)

    monkeypatch.setattr(fitting, "infer", watched)
    case = Smooth(0, 40)
    with pools.limit(limits=2):
        fit(case.X, case.y, case.scores)
    assert seen == {2}


@pytest.mark.filterwarnings("ignore::rankqp.exceptions.OutlierWarning")
def test_rare_flags_do_not_absorb_the_noise(rng):
    flags = np.zeros((700, 900))
    flags[np.arange(700)[:, None], rng.integers(900, size=(700, 3))] = 1
    target = flags @ rng.laplace(size=900) + rng.normal(size=700)
    X = pd.DataFrame(flags).add_prefix("m").assign(plate=rng.choice(list("abc"), 700))
    low, high = fit(X[:400], target[:400]).predict_interval(X[400:])
    assert 0.8 < np.mean((low <= target[400:]) & (target[400:] <= high)) < 0.96
