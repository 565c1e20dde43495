import pickle
import runpy
import subprocess
import sys
from pathlib import Path

import lightgbm
import numpy as np
import pytest
import reference
import xgboost
from numpy.testing import assert_allclose, assert_array_equal

from rankqp import BoostingObjective, Ranking
from rankqp.metrics import concordance

TRAINERS = {
    "lightgbm.train": lambda X, y, objective: (
        lightgbm.train(
            {"objective": objective, "num_threads": 1, "verbose": -1}, lightgbm.Dataset(X, y), 40
        ).predict
    ),
    "LGBMRegressor": lambda X, y, objective: (
        lightgbm.LGBMRegressor(objective=objective, n_estimators=40, n_jobs=1, verbose=-1)
        .fit(X, y)
        .booster_.predict
    ),
    "xgboost.train": lambda X, y, objective: (
        xgboost.train({"nthread": 1}, xgboost.DMatrix(X, y), 40, obj=objective).inplace_predict
    ),
    "XGBRegressor": lambda X, y, objective: (
        xgboost.XGBRegressor(objective=objective, n_estimators=40, n_jobs=1).fit(X, y).predict
    ),
}


@pytest.mark.parametrize(
    "options", [{}, {"weighting": "ndcg_linear"}, {"loss": "listwise"}], ids=str
)
@pytest.mark.parametrize("trainer", TRAINERS)
def test_trees_learn_the_ranking_and_ignore_their_labels(rng, trainer, options):
    X = rng.normal(size=(900, 3))
    target = X[:, 0] + np.abs(X[:, 1])
    objective = BoostingObjective(Ranking.from_scores(target[:600]), **options)
    for labels in (np.zeros(600), -target[:600]):
        predict = TRAINERS[trainer](X[:600], labels, objective)
        assert concordance(target[600:], predict(X[600:])) > 0.9


@pytest.mark.parametrize("weighting", reference.WEIGHTINGS)
def test_the_derivatives_are_the_definitions_at_the_uniform_total(rng, weighting):
    f, scores, group = rng.normal(size=30), rng.integers(0, 4, 30), rng.integers(0, 3, 30)
    objective = BoostingObjective(
        Ranking.from_scores(scores, group=group), margin=0.5, weighting=weighting
    )
    pairs = reference.score_pairs(scores, group, weighting)
    scale = reference.score_pairs(scores, group)[2].sum() / pairs[2].sum()
    expected = scale * np.array(reference.pair_loss(f, pairs, "logistic", 0.5)[1:])
    assert_allclose(objective(f, object()), expected, atol=1e-12)
    assert_array_equal(pickle.loads(pickle.dumps(objective))(scores, f), objective(f, None))


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="loss, which must have a curvature, must be one of"):
        BoostingObjective([1, 2], loss="hinge")
    with pytest.raises(ValueError, match="the ranking has no pairs"):
        BoostingObjective([1, 1])
    with pytest.raises(ValueError, match="ranking has 2 rows, but the training data has 3"):
        BoostingObjective([1, 2])(np.zeros(3), None)


def test_the_example_has_a_quarter_of_the_labels_error(capsys):
    script = Path(__file__).parents[1] / "examples/lightgbm_objective.py"
    runpy.run_path(str(script), run_name="__main__")
    alone, ranked = (float(line.split()[-1]) for line in capsys.readouterr().out.splitlines())
    assert ranked < alone / 4


def test_a_missing_pytorch_names_the_extra(tmp_path):
    code = "import sys; sys.modules['torch'] = None; import rankqp; import rankqp.torch"
    failed = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert failed.stderr.rstrip().endswith('install the extra, "rankqp[torch]"')
