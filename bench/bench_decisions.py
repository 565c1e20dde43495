"""Decisions on long tables, against the fit or the prediction that they follow."""

import tracemalloc

import numpy as np

from bench.problems import table
from rankqp import RankPriorRegressor


def test_a_batch_from_a_million_new_rows(duel):
    model = RankPriorRegressor().fit(*table(2000))
    library = np.random.default_rng(1).normal(size=(10**6, model.n_features_in_))
    group = "suggest(96) from a million new rows, against predict"
    duel(group, lambda: model.suggest(96, X=library), lambda: model.predict(library), 3)
    tracemalloc.start()
    try:
        model.suggest(96, X=library)
        assert tracemalloc.get_traced_memory()[1] < 500e6
    finally:
        tracemalloc.stop()


def test_pairs_from_a_long_table(duel):
    data, model = table(100_000), RankPriorRegressor()
    model.fit(*data)
    group = "suggest_pairs(100) on 100,000 rows, against their fit"
    duel(group, lambda: model.suggest_pairs(100), lambda: model.fit(*data), 3)
