import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

import rankqp
from rankqp import exceptions

RELEASED_CATEGORIES = {
    "NotConvergedWarning": RuntimeWarning,
    "UndefinedMetricWarning": RuntimeWarning,
    "StillImprovingWarning": ConvergenceWarning,
}


@pytest.mark.parametrize("name", exceptions.__all__)
def test_each_class_keeps_its_released_category_and_crosses_processes(name):
    category = getattr(exceptions, name)
    assert issubclass(category, RELEASED_CATEGORIES.get(name, UserWarning))
    assert type(pickle.loads(pickle.dumps(category("message")))) is category


def test_the_reference_lists_every_class():
    reference = (Path(__file__).parent.parent / "docs/reference.md").read_text("utf-8")
    assert re.findall(r"^\| `(\w+Warning)` \|", reference, re.M) == exceptions.__all__


def test_warnings_come_in_their_own_classes(rng):
    with pytest.warns(exceptions.UndefinedMetricWarning):
        assert np.isnan(rankqp.metrics.ndcg([1], [1]))
    with pytest.warns(exceptions.StillImprovingWarning):
        rankqp.NeuralRanker(max_iter=2).fit(rng.normal(size=(30, 2)), rng.normal(size=30))
