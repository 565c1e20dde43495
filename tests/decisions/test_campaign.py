"""suggest and validate."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from problems import Smooth

from rankqp import Ranking, RankPriorRegressor


def fit(X, y, ranking=None, **options):
    return RankPriorRegressor().fit(X, y, ranking, **options)


@pytest.mark.parametrize(("goal", "sign"), [("largest", 1), ("smallest", -1)])
def test_suggestions_beat_the_scores_own_order(goal, sign):
    gains = []
    for case in (Smooth(seed, score_noise=0.8) for seed in range(3)):
        picked = fit(case.X, case.y, case.scores).suggest(10, goal=goal)
        by_score = 25 + np.argsort(-sign * case.scores[25:])[:10]
        gains.append(sign * (case.target[picked].mean() - case.target[by_score].mean()))
    assert np.mean(gains) > 0.1


@pytest.mark.parametrize("goal", ["largest", "smallest", "accuracy"])
def test_a_batch_is_not_spent_on_near_copies(goal):
    case, item = Smooth(0, 60, n_labels=15), np.r_[:15, np.repeat(np.arange(15, 60), 10)]
    X = case.X[item] + 1e-3 * case.rng.normal(size=(len(item), 3))
    picked = fit(X, case.y[item], case.scores[item], item=item).suggest(6, goal=goal)
    assert len(set(item[picked])) >= 5


@pytest.mark.parametrize("goal", ["largest", "smallest", "accuracy"])
@pytest.mark.parametrize("kind", ["features", "none", "equal labels"])
def test_only_unmeasured_rows_that_are_allowed_are_suggested(goal, kind):
    case = Smooth(0, 40, n_labels=10)
    y = 0 * case.y if kind == "equal labels" else case.y
    relation = ["=" if row or kind == "equal labels" else "<" for row in range(40)]
    model = fit(None if kind == "none" else case.X, y, case.scores, relation=relation)
    assert_array_equal(np.sort(model.suggest(30, goal=goal)), np.arange(10, 40))
    even = np.arange(40) % 2 == 0
    picked = model.suggest(5, goal=goal, among=even)
    assert set(picked) < set(range(10, 40, 2))
    assert_array_equal(
        picked, model.suggest(5, goal=goal, among=np.flatnonzero(even)[::-1].tolist())
    )


@pytest.mark.parametrize(
    ("n", "options", "message"),
    [
        (31, {}, "n is 31, but only 30 rows are unmeasured"),
        (2, {"among": [0, 1, 20, 20]}, "only 1 rows are unmeasured among those given"),
        (0, {}, "n must be an integer of at least 1"),
        (1, {"goal": "best"}, "goal must be one of"),
        (1, {"among": [40]}, "among has 40, which is not a row number"),
        (1, {"among": [True, False]}, "among has 2 rows"),
        (1, {"among": [0, 1] * 20}, "if it is a mask, make its dtype bool"),
        (1, {"among": ["a"]}, "among must be a mask or row numbers"),
    ],
)
def test_a_bad_request_is_refused(n, options, message):
    case = Smooth(0, 40, n_labels=10)
    with pytest.raises(ValueError, match=message):
        fit(case.X, case.y, case.scores).suggest(n, **options)


def test_a_mask_must_be_in_the_fitted_order():
    case = Smooth(0, 40, n_labels=10)
    frame = pd.DataFrame(case.X, columns=list("abc"))
    model = fit(frame, case.y, case.scores)
    assert (frame.a[model.suggest(np.uint8(3), among=frame.a < 0)] < 0).all()
    with pytest.raises(ValueError, match="among has the table's index in another order"):
        model.suggest(3, among=frame.sort_values("b").a < 0)
    with pytest.raises(TypeError, match="not as a Ranking"):
        model.predict(frame, scores=Ranking.from_scores(case.scores))


def test_labels_chosen_for_accuracy_beat_random_ones():
    errors = np.zeros(2)
    for case in (Smooth(seed, n_labels=8, score_noise=1) for seed in range(5)):
        chosen = fit(case.X, case.y, case.scores).suggest(16, goal="accuracy")
        for k, rows in enumerate((chosen, np.arange(8, 24))):
            y = case.y.copy()
            y[rows] = case.target[rows]
            errors[k] += case.new_error(fit(case.X, y, case.scores))
    assert errors[0] < 0.9 * errors[1]


def test_validation_equals_refitting_by_hand():
    case = Smooth(0, 50, n_labels=7)
    relation = np.where(np.arange(50) == 3, ">", "=")
    sources = {"good": case.scores, "fair": case.scores + case.rng.normal(size=50)}
    found = fit(case.X, case.y, Ranking.combine(**sources), relation=relation).validate()
    for result, ranking in (
        (found.fit, Ranking.combine(**sources)),
        (found.sources["good"], case.scores),
    ):
        errors, covered = [], []
        for row in (0, 1, 2, 4, 5, 6):
            model = fit(
                case.X, np.where(np.arange(50) == row, np.nan, case.y), ranking, relation=relation
            )
            low, high = model.transduction_interval()
            errors.append(model.transduction_[row] - case.y[row])
            covered.append(low[row] <= case.y[row] <= high[row])
        assert result.rmse == pytest.approx(np.sqrt(np.mean(np.square(errors))), rel=0.02)
        assert result.coverage == pytest.approx(np.mean(covered))
    assert found.labels_alone.rmse > found.fit.rmse
    lines = str(found).splitlines()
    assert [line[:12].strip() for line in lines] == [
        "held out",
        "the fit",
        "labels alone",
        "only good",
        "only fair",
    ]
    assert lines[1].split()[2:] == [f"{found.fit.rmse:.4g}", f"{found.fit.coverage:.0%}"]


def test_equal_features_are_not_copies_if_the_scores_differ(rng):
    level = rng.integers(10, size=300)
    target = level / 3 + rng.normal(size=300)
    y = np.where(np.arange(300) < 25, target, np.nan)
    picked = fit(level[:, None], y, target + 0.3 * rng.normal(size=300)).suggest(10)
    assert np.sum(target[picked] > np.quantile(target, 0.9)) >= 8


def test_validation_does_not_score_a_wild_label():
    case = Smooth(0, 50, n_labels=15)
    case.y[3] += 80
    with pytest.warns(UserWarning, match="at row 3"):
        assert fit(case.X, case.y, case.scores).validate().fit.rmse < 0.5


def test_validation_needs_three_measurements():
    case = Smooth(0, 20, n_labels=2)
    with pytest.raises(ValueError, match="at least 3 labels"):
        fit(case.X, case.y).validate()
