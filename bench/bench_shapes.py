"""Sparse, wide, tied and crowded problems, against the solver that a specialist would pick."""

from functools import partial

import numpy as np
import pytest
from scipy import optimize

from bench.problems import fingerprints, linear_target, problem, table
from rankqp import Ranking, pairwise_loss, solve


def lbfgsb(Phi, y, ranking, loss):
    """SciPy's L-BFGS-B on our own loss, stopped by the same kind of gap, or at 200 evaluations."""
    known = np.flatnonzero(~np.isnan(y))
    L, bounds = Phi[known], []

    def objective(w):
        value, slope = pairwise_loss(Phi @ w, ranking, loss=loss)
        misfit = L @ w - y[known]
        value, gradient = value + (misfit @ misfit + w @ w) / 2, Phi.T @ slope + L.T @ misfit + w
        bounds.append(value - gradient @ gradient / 2)
        return value, gradient

    def stop(intermediate_result):
        if intermediate_result.fun - max(bounds) <= 1e-8 * intermediate_result.fun:
            raise StopIteration

    options = {"ftol": 0, "gtol": 0, "maxfun": 200}
    start = np.zeros(Phi.shape[1])
    value = optimize.minimize(
        objective, start, jac=True, method="L-BFGS-B", callback=stop, options=options
    ).fun
    return value, 1 - max(bounds) / value


@pytest.mark.parametrize("name", ["rankqp", "L-BFGS-B"])
@pytest.mark.parametrize("loss", ["hinge", "logistic", "listwise"])
@pytest.mark.parametrize("shape", [(5000, 2048), (100_000, 20_000)], ids=str)
def test_sparse(race, benchmark, name, loss, shape):
    Phi = fingerprints(*shape)
    y, scores = linear_target(Phi)
    data, group = (Phi, y, Ranking.from_scores(scores)), f"sparse {loss}, {shape}"
    if name == "rankqp":
        assert race(group, name, partial(solve, *data, loss=loss), 3).converged
        return
    reached, benchmark.extra_info["gap"] = race(group, name, partial(lbfgsb, *data, loss), 3)
    assert solve(*data, loss=loss).objective <= reached * (1 + 1e-8)


@pytest.mark.parametrize("name", ["rankqp", "QR first"])
@pytest.mark.parametrize("loss", ["hinge", "logistic"])
def test_wide(race, name, loss):
    Phi = np.random.default_rng(2).normal(size=(300, 4000)) / 60
    y, scores = linear_target(Phi)
    calls = {
        "rankqp": lambda: solve(Phi, y, scores, loss=loss),
        "QR first": lambda: solve(np.linalg.qr(Phi.T, "r").T, y, scores, loss=loss),
    }
    found = race(f"wide {loss}, (300, 4000)", name, calls[name], 5)
    assert found.objective == pytest.approx(calls["QR first"]().objective, rel=2e-8)


@pytest.mark.parametrize("name", ["rankqp", "dlib"])
@pytest.mark.parametrize("p", [1000, 100_000])
def test_two_tiers(race, benchmark, name, p):
    """½‖w‖² + 10⁴ × the mean hinge over the pairs, which is dlib's own objective."""
    dlib = pytest.importorskip("dlib")
    Phi, scores = problem(p)[0][-p:], table(p)[2][-p:]
    is_top = scores > np.median(scores)
    ranking = Ranking.from_scores(is_top)
    weight = 1e4 / ranking.n_pairs * p / 2
    ours, group = partial(solve, Phi, None, ranking, rank_weight=weight), f"two tiers, {p:,} rows"
    if name == "rankqp":
        assert race(group, name, ours, 5).converged
        return
    data, trainer = dlib.ranking_pair(), dlib.svm_rank_trainer()
    for row, top in zip(Phi, is_top, strict=True):
        (data.relevant if top else data.nonrelevant).append(dlib.vector(row.tolist()))
    trainer.c, trainer.epsilon = 1e4, 1e-6
    w = np.array(race(group, name, partial(trainer.train, data), 1 if p > 1000 else 5).weights)
    reached = w @ w / 2 + weight * pairwise_loss(Phi @ w, ranking, loss="hinge")[0]
    benchmark.extra_info["excess"] = reached / ours().objective - 1
    assert -1e-8 <= benchmark.extra_info["excess"] <= 1e-5


@pytest.mark.parametrize("name", ["rankqp", "scikit-survival"])
@pytest.mark.parametrize("loss", ["listwise", "hinge"])
def test_survival_models(race, benchmark, name, loss):
    """Cox's model has the listwise objective. FastSurvivalSVM squares its hinge, and so differs."""
    pytest.importorskip("sksurv")
    from sksurv.linear_model import CoxPHSurvivalAnalysis
    from sksurv.svm import FastSurvivalSVM
    from sksurv.util import Surv

    p = 20_000
    Phi, scores = np.ascontiguousarray(problem(p)[0][-p:, 1:]), table(p)[2][-p:]
    ours = partial(solve, Phi, None, Ranking.from_scores(scores), loss=loss)
    group = f"{loss}, a full order of {p:,}"
    if name == "rankqp":
        assert race(group, name, ours, 5).converged
        return
    is_cox = loss == "listwise"
    peer = CoxPHSurvivalAnalysis(alpha=1) if is_cox else FastSurvivalSVM(2 / p, max_iter=200)
    outcome = Surv.from_arrays(np.ones(p, bool), np.exp(-scores if is_cox else scores))
    w = race(group, name, partial(peer.fit, Phi, outcome), 1).coef_
    reached = w @ w / 2 + pairwise_loss(Phi @ w, scores, loss=loss)[0]
    benchmark.extra_info["excess"] = reached / ours().objective - 1
    assert -1e-8 <= benchmark.extra_info["excess"] <= (1e-8 if is_cox else np.inf)


@pytest.mark.parametrize("name", ["rankqp", "random rows"])
@pytest.mark.parametrize("kind", ["near copies", "one-hot"])
def test_crowded_kinks(race, name, kind):
    rng = np.random.default_rng(3)
    if kind == "one-hot":
        Phi = np.eye(520)[rng.integers(520, size=20_000)]
    else:
        Phi = rng.normal(size=(20, 10))[rng.integers(20, size=5000)]
        Phi += 1e-7 * rng.normal(size=Phi.shape)
    if name != "rankqp":
        Phi = rng.normal(size=Phi.shape) / np.sqrt(Phi.shape[1])
    assert race(f"hinge, {kind}", name, partial(solve, Phi, *linear_target(Phi)), 2).converged
