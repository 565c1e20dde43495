"""No cliffs: the slowest kind of ranking, design and noise, against the median.

python -m bench.cliffs [--rows N ...] [--losses LOSS ...] [--list N]

Exits 1 if a case does not converge, or takes over ten times the median for its size and loss.
"""

import argparse
import sys
import time
from collections.abc import Callable, Iterator
from statistics import median
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from rankqp import Ranking, solve
from rankqp.inputs.checks import Floats

N_COLUMNS, N_LABELS, N_PROTOTYPES = 50, 50, 100
TERMS = {"alpha": 0.1, "margin": 0.3}
TOTAL_WEIGHT = 30
MOST_MEDIANS = 10
NOISES = {"none": 0.0, "some": 0.4, "junk": 1e6}
Random = np.random.Generator


def normal(rng: Random, n: int) -> Floats:
    return rng.normal(size=(n, N_COLUMNS))


def gaussian_basis(rng: Random, n: int) -> Floats:
    X = rng.normal(size=(n, 5))
    return np.exp(-0.1 * cdist(X, X[:N_COLUMNS], "sqeuclidean"))


def copies(rng: Random, n: int) -> Floats:
    return normal(rng, N_PROTOTYPES)[rng.integers(N_PROTOTYPES, size=n)]


def loose_pairs(rng: Random, scores: Floats) -> Ranking:
    rows = rng.permutation(len(scores))
    pairs = np.column_stack([rows, np.roll(rows, 1)])
    return Ranking.from_pairs(np.take_along_axis(pairs, np.argsort(-scores[pairs]), 1), len(scores))


def tiers(scores: Floats, n_tiers: int) -> Ranking:
    return Ranking.from_scores(np.argsort(np.argsort(scores)) * n_tiers // len(scores))


DESIGNS: dict[str, Callable[[Random, int], Floats]] = {
    "random": normal,
    "Gaussian basis": gaussian_basis,
    "one-hot": lambda rng, n: np.eye(N_COLUMNS)[rng.integers(N_COLUMNS, size=n)],
    "copies": copies,
    "near copies": lambda rng, n: copies(rng, n) + 1e-7 * normal(rng, n),
    "scaled columns": lambda rng, n: normal(rng, n) * np.geomspace(1e-3, 1e3, N_COLUMNS),
}
RANKINGS: dict[str, Callable[[Random, Floats], Ranking]] = {
    "full order": lambda _, scores: Ranking.from_scores(scores),
    "2 tiers": lambda _, scores: tiers(scores, 2),
    "10 tiers": lambda _, scores: tiers(scores, 10),
    "lists of ten": lambda _, scores: Ranking.from_scores(
        scores, group=np.arange(len(scores)) // 10
    ),
    "loose pairs": loose_pairs,
}


class Timing(NamedTuple):
    seconds: float
    case: str
    steps: int
    gap: float


def cases(n_rows: int, seed: int) -> Iterator[tuple[str, Floats, Floats, Ranking]]:
    """(name, Phi, y, ranking)."""
    rng = np.random.default_rng(seed)
    for design, make_design in DESIGNS.items():
        Phi = make_design(rng, n_rows)
        signal = Phi @ rng.normal(size=N_COLUMNS)
        signal = (signal - signal.mean()) / signal.std()
        y = np.where(np.arange(n_rows) < N_LABELS, signal + 0.1 * rng.normal(size=n_rows), np.nan)
        for noise, size in NOISES.items():
            scores = signal + size * rng.normal(size=n_rows)
            for ranking, make_ranking in RANKINGS.items():
                yield f"{design}, {ranking}, {noise}", Phi, y, make_ranking(rng, scores)


def sweep(n_rows: int, loss: str, seed: int, only: str) -> Iterator[Timing]:
    for name, Phi, y, ranking in cases(n_rows, seed):
        if only not in name:
            continue
        seconds = []
        for _ in range(3 if n_rows < 20_000 else 1):
            start = time.perf_counter()
            found = solve(Phi, y, ranking, loss=loss, rank_weight=TOTAL_WEIGHT / n_rows, **TERMS)
            seconds.append(time.perf_counter() - start)
        yield Timing(min(seconds), name, found.n_iter, found.gap)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[5000, 50_000, 200_000])
    parser.add_argument("--losses", nargs="+", default=["hinge", "logistic", "listwise"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the cases whose names hold this text")
    parser.add_argument("--list", type=int, default=0, help="also print so many of the slowest")
    options, passed = parser.parse_args(), True
    print("| Rows | Loss | Median | Slowest, in medians | Which |\n|---|---|---|---|---|")
    for n_rows in options.rows:
        for loss in options.losses:
            timings = sorted(sweep(n_rows, loss, options.seed, options.only), reverse=True)
            typical, slowest = median(timing.seconds for timing in timings), timings[0]
            ratio = slowest.seconds / typical
            print(
                f"| {n_rows:,} | {loss} | {typical * 1e3:.3g} ms | {ratio:.1f} | {slowest.case} |"
            )
            for seconds, case, steps, gap in timings[: options.list]:
                print(f"    {seconds / typical:5.1f}  {case}: {steps} steps, gap {gap:.0e}")
            passed &= ratio <= MOST_MEDIANS and all(timing.gap <= 1e-8 for timing in timings)
    return passed


if __name__ == "__main__":
    sys.exit(not main())
