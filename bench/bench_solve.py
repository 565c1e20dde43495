"""solve, against general solvers and against the size of the ranking."""

from functools import partial

import pytest

from bench.peers import HingeProblem
from bench.problems import SHAPES, TERMS, TOTAL_WEIGHT, problem
from rankqp import solve


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", ["rankqp", "PIQP", "Clarabel", "ReHLine"])
@pytest.mark.parametrize(("p", "n_centers"), [(20, 10), (200, 30), (1000, 50)])
def test_hinge_against_peers(race, benchmark, name, p, n_centers):
    data, terms = problem(p, n_centers), TERMS | {"rank_weight": TOTAL_WEIGHT / p}
    group, ours = f"hinge, {p:,} ranked", solve(*data, **terms)
    if name == "rankqp":
        assert race(group, name, partial(solve, *data, **terms)).converged
        return
    peer = HingeProblem(*data, **terms)
    reached = peer.objective(race(group, name, getattr(peer, name.lower()), 1 if p > 200 else None))
    benchmark.extra_info["excess"] = reached / ours.objective - 1
    assert reached == pytest.approx(ours.objective, rel=1e-8)


@pytest.mark.parametrize("p", [100, 1000, 10_000, 100_000, 1_000_000])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("loss", ["hinge", "logistic", "listwise"])
def test_growth(race, benchmark, loss, shape, p):
    call = partial(
        solve, *problem(p, shape=shape), loss=loss, rank_weight=TOTAL_WEIGHT / p, **TERMS
    )
    benchmark.extra_info["ranked"] = p
    assert race("growth", f"{loss}, {shape}", call, rounds=3 if p > 10_000 else 10).converged
