"""n_jobs within one call."""

import multiprocessing
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import linear, table
from scipy import sparse

from rankqp import (
    Ranking,
    RBFRankRegressor,
    pairwise_loss,
    solve,
)


def large(shape, rng):
    """Large enough to be cut into parts."""
    if shape == "sparse":
        columns, starts = rng.integers(6000, size=1_200_000), 30 * np.arange(40_001)
        Phi = sparse.csr_array((np.ones(len(columns)), columns, starts), (40_000, 6000))
        scores = Phi @ rng.normal(size=6000) / 5 + rng.normal(size=40_000)
        return Phi, np.where(np.arange(40_000) < 30, scores, np.nan), scores
    Phi, y, scores = linear(rng, 70_000, 60)
    size = {"short lists": 10, "long lists": 700}.get(shape, len(y))
    Phi = np.asfortranarray(Phi, np.float32) if shape == "by columns" else Phi
    return Phi, y, Ranking.from_scores(scores, group=np.arange(len(y)) // size)


@pytest.mark.parametrize("loss", ["hinge", "logistic", "listwise"])
@pytest.mark.parametrize("shape", ["one list", "short lists", "long lists", "by columns", "sparse"])
def test_threads_give_the_same_bits(rng, loss, shape):
    data, options = large(shape, rng), {"loss": loss, "rank_weight": 0.01, "tol": 1e-6}
    one, two, three = (solve(*data, n_jobs=n, **options) for n in (None, 2, 3))
    assert_array_equal([two.coef, three.coef], [one.coef] * 2)
    assert one.gap == two.gap == three.gap
    f = data[0] @ one.coef
    pairs = pairwise_loss(f, data[2], loss=loss)[0]
    ridge = (np.nansum((data[1] - f) ** 2) + one.coef @ one.coef) / 2
    assert one.objective == pytest.approx(ridge + 0.01 * pairs, rel=1e-9)


@pytest.mark.parametrize("loss", ["hinge", "logistic", "listwise"])
@pytest.mark.parametrize("size", [7, 300])
def test_shards_add_up_to_their_lists(rng, loss, size):
    f, scores = rng.normal(size=(2, 42_000))
    group, hessian = np.arange(42_000) // size, loss != "hinge"

    def part(rows):
        ranking = Ranking.from_scores(scores[rows], group=group[rows])
        return pairwise_loss(f[rows], ranking, loss=loss, hessian=hessian)

    values, *vectors = zip(*map(part, np.split(np.arange(42_000), 10)), strict=True)
    value, *found = part(slice(None))
    assert value == pytest.approx(sum(values), rel=1e-12)
    assert_allclose(found, [np.concatenate(each) for each in vectors], atol=1e-12)


def threaded_predictions(n_jobs):
    X, y, scores = table(np.random.default_rng(0), n_ranked=70_000)
    return RBFRankRegressor(n_jobs=n_jobs).fit(X, y, scores).predict(X)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_threaded_estimator_gives_the_same_bits_in_a_forked_child():
    expected = threaded_predictions(None)
    assert_array_equal(threaded_predictions(-1), expected)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(threaded_predictions, [2]).get(300), expected)


def test_only_large_problems_start_threads(rng, monkeypatch):
    started, start = [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda it: (started.append(it), start(it)))
    X, y, scores = table(rng, n_ranked=2000)
    RBFRankRegressor(n_jobs=2).fit(X, y, scores).predict(X)
    assert not started
    solve(*large("one list", rng), loss="listwise", n_jobs=2)
    assert [each.is_alive() for each in started] == [False]


@pytest.mark.parametrize("has_started", [False, True])
def test_ctrl_c_while_a_helper_starts_leaves_it_nothing_to_do(rng, monkeypatch, has_started):
    X = rng.normal(size=(60_000, 5))
    model, start, late = (
        RBFRankRegressor(n_jobs=2).fit(X[:99], X[:99, 0]),
        threading.Thread.start,
        [],
    )

    def interrupted(thread):
        late.append(thread)
        if has_started:
            start(thread)
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(threading.Thread, "start", interrupted)
        with pytest.raises(KeyboardInterrupt):
            model.predict(X)
    if not has_started:
        late[0].start()
    late[0].join(300)
    assert not late[0].is_alive()
    assert_array_equal(model.predict(X), model.set_params(n_jobs=None).predict(X))
