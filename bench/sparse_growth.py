"""Time and peak memory of a sparse solve, as the rows and the columns grow.

python -m bench.sparse_growth [LOSS ...]
"""

import sys
import time
import tracemalloc

import numpy as np

from bench.problems import fingerprints, linear_target
from rankqp import Ranking, solve

SHAPES = [(10_000, 20_000), (10_000, 1_000_000), (100_000, 200_000), (100_000, 1_000_000)]


def main(losses: list[str]) -> None:
    print("| Rows × columns | Loss | 50 labels | All labelled | No labels |\n|---|---|---|---|---|")
    for n_rows, n_columns in SHAPES:
        Phi = fingerprints(n_rows, n_columns)
        few, scores = linear_target(Phi)
        ranking = Ranking.from_scores(scores)
        for loss in losses:
            cells = []
            for y in (few, scores, None):
                tracemalloc.start()
                start = time.perf_counter()
                found = solve(Phi, y, ranking, loss=loss)
                seconds, peak = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
                tracemalloc.stop()
                assert found.converged
                assert np.isfinite(found.coef).all()
                cells.append(f"{seconds:.2g} s, {found.n_iter} steps, {peak / 1e6:.0f} MB")
            print(f"| {n_rows:,} × {n_columns:,} | {loss} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["hinge", "logistic", "listwise"])
