"""The posterior: its summaries against its draws, and errors, items and limits."""

import io

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from problems import Smooth
from sklearn.model_selection import cross_validate

import rankqp
from rankqp import LabelledKFold, Posterior, Ranking, RankPriorRegressor
from rankqp.exceptions import OutlierWarning
from rankqp.gp.process import points


def fit(X, y, ranking=None, limits=None, **options):
    return RankPriorRegressor(limits=limits).fit(X, y, ranking, **options)


MODELS = {
    "plain": lambda c: fit(c.X, c.y, c.scores),
    "a doubtful source": lambda c: fit(c.X, c.y, c.scores + 3 * c.rng.normal(size=60)),
    "skewed": lambda c: fit(c.X, np.exp(c.y), Ranking.from_estimates(np.exp(c.scores))),
    "a floor": lambda c: fit(c.X, np.maximum(c.y, 0), c.scores, limits=(0, None)),
    "errors": lambda c: fit(c.X, np.exp(c.y), c.scores, error=np.resize([0.3, 0.01, np.nan], 60)),
    "errors and limits": lambda c: fit(c.X, c.y.clip(-1, 1), c.scores, (-1, 1), error=0.2),
    "items": lambda c: fit(c.X, c.y, c.scores, item=np.argsort(np.argsort(c.target)) // 2),
}


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("noise", [True, False])
@pytest.mark.parametrize("are_new", [True, False])
def test_the_summaries_agree_with_the_draws(kind, noise, are_new):
    case = Smooth(0, 60, n_labels=20)
    posterior = MODELS[kind](case).posterior(case.new[:60] if are_new else None, noise=noise)
    draws, std = posterior.sample(20_000, 0), posterior.std()
    unit = std + 0.15 * std.max()  # at a limit, the rare draws past it are all the spread there is
    assert (np.abs(draws.mean(axis=0) - posterior.mean()) < 0.04 * unit).all()
    assert (np.abs(draws.std(axis=0) - std) < 0.08 * unit).all()
    for q in (0.02, 0.3, np.linspace(0.1, 0.99, 60)):
        value = posterior.quantile(q)
        below, at_most = np.mean(draws < value, axis=0), np.mean(draws <= value, axis=0)
        assert ((below - 0.015 < q) & (q < at_most + 0.015)).all()
        assert_allclose(posterior.cdf(value), at_most, atol=0.015)
        assert_allclose(
            posterior.cdf(value)[below == at_most], (q + 0 * value)[below == at_most], atol=1e-4
        )


@pytest.mark.parametrize("kind", MODELS)
def test_every_estimate_is_a_summary_of_it(kind):
    case = Smooth(0, 60, n_labels=20)
    model, scores = MODELS[kind](case), case.scores[::-1]
    model.save(file := io.BytesIO())
    fitted, new = (
        model.posterior(),
        rankqp.load(io.BytesIO(file.getvalue())).posterior(case.X, scores=scores),
    )
    assert isinstance(new, Posterior)
    assert len(new) == len(fitted) == 60
    assert_array_equal(model.transduction_, fitted.mean())
    assert_array_equal(model.transduction_interval(0.8), fitted.interval(0.8))
    assert_array_equal(
        model.predict(case.X, scores=scores, return_std=True), (new.mean(), new.std())
    )
    assert_allclose(
        model.predict_interval(case.X, 0.8, scores=scores), [new.quantile(q) for q in (0.1, 0.9)]
    )


def test_draws_are_joint_and_an_item_is_one_thing_across_blocks(monkeypatch):
    monkeypatch.setattr(points, "BLOCK", 7)
    case, item = Smooth(0, 30, n_labels=12, score_noise=0.6), np.tile(np.arange(30), 3)
    y = np.r_[case.y, np.full(60, np.nan)]
    model = fit(case.X[item], y, case.scores[item], item=item)
    true, measured = (model.posterior(noise=noise).sample(500, 0) for noise in (False, True))
    assert_allclose(true[:, :30], true[:, 60:], atol=1e-6)
    assert (np.std(measured[:, :30] - measured[:, 60:], axis=0) > 0.01).all()
    near = (
        fit(case.X, case.y)
        .posterior([[1, 1, 0], [1, 1, 0.01], [-1, 0, 0]], noise=False)
        .sample(2000, 0)
    )
    correlations = np.corrcoef(near.T)[0]
    assert correlations[1] > max(0.5, correlations[2] + 0.3)


def test_replicates_part_an_items_remainder_from_its_error(rng):
    X, item = rng.normal(size=(40, 2)), np.repeat(np.arange(40), 4)
    truth = X[:, 0] + rng.normal(size=40)
    y = truth[item] + 0.2 * rng.normal(size=160)
    model = fit(X[item], np.where(item < 30, y, np.nan), item=[f"c{k}" for k in item])
    true, measured = model.posterior(noise=False), model.posterior()
    assert np.std((true.mean() - truth[item])[:120]) < 0.13
    assert true.std()[:120].mean() == pytest.approx(0.1, rel=0.25)
    assert np.sqrt(measured.std() ** 2 - true.std() ** 2).mean() == pytest.approx(0.2, rel=0.25)
    assert true.std()[120:].mean() == pytest.approx(1, rel=0.3)


def test_a_new_measurement_has_the_root_mean_square_error():
    case = Smooth(0)
    model = fit(case.X, np.exp(case.y), case.scores, error=np.resize([0, 0.3, 0.4, 0, 0], 150))
    true, measured = (model.posterior(case.new, noise=noise) for noise in (False, True))
    assert_allclose(measured.std() ** 2 - true.std() ** 2, 0.25 / 5)
    assert_allclose(measured.mean(), true.mean())


def test_an_exact_label_is_its_estimate_unless_it_is_wild():
    case = Smooth(0)
    case.y[3] = 500
    with pytest.warns(OutlierWarning, match="500 at row 3,"):
        model = fit(case.X, case.y, case.scores, error=0)
    assert_allclose(model.transduction_[4:25], case.y[4:25], atol=1e-4)
    assert model.transduction_[3] == pytest.approx(case.target[3], abs=0.5)


@pytest.mark.parametrize("seed", range(4))
def test_an_exact_label_is_pinned_even_at_an_end_of_the_link(seed):
    case = Smooth(seed)
    true = fit(case.X, np.exp(1.5 * case.y), case.scores, error=0).posterior(noise=False)
    assert_allclose(true.mean()[:25], np.exp(1.5 * case.y[:25]), atol=1e-3)
    assert true.std()[:25].max() < 0.01


def test_other_labels_large_errors_do_not_push_a_precise_one_from_a_limit():
    case = Smooth(0)
    y = np.exp(2 * case.y)
    y[3] *= 1e6
    with pytest.warns(OutlierWarning, match="at row 3,"):
        model = fit(case.X, y, case.scores, limits=(0, None), error=0.05 * y)
    assert_allclose(model.transduction_[4:25], y[4:25], rtol=0.15)


def test_knowing_which_labels_are_noisy_lowers_the_error():
    errors, error = np.zeros(2), np.where(np.arange(150) < 15, 0.0, 1.5)
    for case in (Smooth(seed, n_labels=60) for seed in range(3)):
        y = case.y + error * case.rng.normal(size=150)
        errors += [case.error(fit(case.X, y, case.scores, error=each)) for each in (error, np.nan)]
    assert errors[0] < 0.8 * errors[1]


def test_errors_and_items_may_be_held_in_any_way():
    case, number = Smooth(0, 60), np.arange(60) // 2
    error = np.where(number % 3 == 0, np.nan, 0.125)
    expected = fit(case.X, case.y, case.scores, error=error, item=np.r_[number[:50], 99:109])
    names = pd.Series([f"c{k:02}" if k < 25 else None for k in number], dtype="category")
    model = fit(
        case.X, 1e3 * case.y, case.scores, error=pd.array(1e3 * error, "Float32"), item=names
    )
    assert_allclose(model.transduction_ / 1e3, expected.transduction_, atol=1e-3)


def test_errors_and_items_are_routed():
    case = Smooth(0, 60)
    given = {"ranking": case.scores, "error": np.full(60, 0.1), "item": np.arange(60)}
    with sklearn.config_context(enable_metadata_routing=True):
        found = cross_validate(
            RankPriorRegressor(), case.X, case.y, cv=LabelledKFold(2), params=given,
            return_estimator=True, return_indices=True,
        )  # fmt: skip
    rows = found["indices"]["train"][0]
    expected = fit(case.X[rows], case.y[rows], **{name: each[rows] for name, each in given.items()})
    assert_array_equal(found["estimator"][0].transduction_, expected.transduction_)


@pytest.mark.parametrize(("y", "level"), [([0, 0, 0, 1, 1, 1], None), ([0, 0, 0, 0, 0, 0], 0)])
def test_every_label_may_be_at_a_limit(y, level):
    model = fit(None, np.r_[y, np.nan, np.nan], np.r_[1:7, 0, 7], limits=(0, 1))
    low, high = model.transduction_[-2:]
    assert (0 <= low < 0.3 and 0.7 < high <= 1) if level is None else low == high == level


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"limits": (0, 2)}, "y has 3 at row 3, which is outside the limits"),
        ({"limits": (3, 0)}, "low end below its high end"),
        ({"limits": (np.nan, 9)}, "low end below its high end"),
        ({"limits": 5}, r"limits must be \(low, high\)"),
        ({"limits": ("0", 5)}, r"limits must be \(low, high\)"),
        ({"error": -1}, "error has -1 at row 0"),
        ({"error": [0, 0, np.inf, 0]}, "error has inf at row 2"),
        ({"error": [1, 2]}, "error has 2 rows, but y has 4"),
        ({"item": [1, 2]}, "item has 2 rows, but y has 4"),
        ({"item": list("abac"), "error": 0}, "rows 0 and 2 are one item.*differ: 0 and 2"),
    ],
)
def test_bad_evidence_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        fit(None, np.arange(4.0), **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: p.quantile(1), "q must be between 0 and 1"),
        (lambda p: p.quantile([0.5, 0.5]), "q has 2 rows, but the posterior has 4"),
        (lambda p: p.cdf(np.nan), "value is missing at row 0"),
        (lambda p: p.sample(0), "n must be an integer of at least 1"),
        (lambda p: p.sample(10**9), "over the limit of 2 GiB"),
    ],
)
def test_a_bad_question_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call(fit(None, np.arange(4.0)).posterior())


def test_only_a_model_makes_one_and_a_saved_model_needs_rows():
    with pytest.raises(TypeError, match="comes from a fitted model"):
        Posterior(np.zeros(3))
    case = Smooth(0, 40)
    fit(case.X, case.y).save(file := io.BytesIO())
    with pytest.raises(ValueError, match="does not keep the fitted rows"):
        rankqp.load(io.BytesIO(file.getvalue())).posterior()
