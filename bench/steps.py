"""RankPriorRegressor on either side of each count at which it changes its method.

    python -m bench.steps [COUNT ...]

The two sides share their data. Exits 1 if the error or the time steps by over 15%.
"""

import sys
import time
import warnings

import numpy as np
import pandas as pd

from rankqp import Ranking, RankPriorRegressor
from rankqp.gp.fit import SAMPLE_ROWS
from rankqp.gp.labels.evidence import MAX_CENTRES as LABEL_CENTRES
from rankqp.gp.labels.evidence import TUNING_LABELS
from rankqp.gp.labels.link import MOST_PIECES
from rankqp.gp.process.points import BLOCK
from rankqp.gp.process.scaling import N_QUANTILES
from rankqp.gp.sources.trend import MAX_CENTRES, MAX_ROWS
from rankqp.inputs.checks import Floats

MOST_STEP, N_NEW, N_SEEDS, N_ROUNDS = 1.15, 1000, 4, 3
# Each count is crossed from n to n + 1. The code has none for flags, columns, categories or wild
# labels, so those are crossed where a cap is most often put.
COUNTS = {
    "rows": (SAMPLE_ROWS, N_QUANTILES, BLOCK, MAX_CENTRES, MAX_ROWS),
    "labels": (24, (MOST_PIECES - 4) ** 2 - 1, TUNING_LABELS, LABEL_CENTRES),
    "flags": (16, 64, 200),
    "columns": (16, 64, 200),
    "categories": (16, 64),
    "wild": (16, 20, 39),
}


def trial(seed, rows=300, labels=30, flags=0, columns=3, categories=1, wild=0):
    """The root mean square error on new rows, and the time of the fit."""

    def drawn(stream, width):  # a larger count keeps the rows and columns that there were
        streams = (np.random.default_rng([seed, stream, j]) for j in range(width))
        return np.reshape(
            [each.normal(size=N_NEW + rows) for each in streams], (-1, N_NEW + rows)
        ).T

    numbers, bits, (level, noise, score_noise) = (
        drawn(0, columns),
        drawn(1, flags) > 0,
        drawn(2, 3).T,
    )
    level = np.minimum((1000 * np.abs(level)).astype(int) % 80, categories - 1)
    truth = (
        5 + np.sin(numbers[:, 0]) + numbers[:, 1] / 2 + bits[:, :2].sum(axis=1) + (level % 2) / 2
    )
    X = pd.DataFrame(np.c_[numbers, bits]).add_prefix("x").assign(kind=[f"k{k}" for k in level])
    y, scores = (truth + 0.2 * each for each in (noise, score_noise))
    y[N_NEW + labels :] = np.nan
    y[N_NEW : N_NEW + wild] *= 1000
    start = time.process_time()
    model = RankPriorRegressor().fit(X[N_NEW:], y[N_NEW:], Ranking.from_estimates(scores[N_NEW:]))
    seconds = time.process_time() - start
    return np.sqrt(np.mean((model.predict(X[:N_NEW]) - truth[:N_NEW]) ** 2)), seconds


def both_sides(seed: int, name: str, n: int) -> Floats:
    """The error and the time at n and at n + 1. The sides take turns, since the clock drifts."""
    fixed = {"labels": {"rows": max(300, n + 100)}, "wild": {"rows": 500, "labels": 400}}
    rounds = [
        [trial(seed, **fixed.get(name, {}), **{name: count}) for count in (n, n + 1)]
        for _ in range(N_ROUNDS)
    ]
    return np.min(rounds, axis=0)


def main(names: list[str]) -> bool:
    warnings.simplefilter("ignore")
    trial(0)
    worst = 1.0
    for name in names or COUNTS:
        for n in sorted(set(COUNTS[name])):
            found = [both_sides(seed, name, n) for seed in range(N_SEEDS)]
            before, after = np.mean(found, axis=0)
            worst = max(worst, *(after / before), *(before / after))
            print(
                f"{name} {n} to {n + 1}: error {before[0]:.3f} to {after[0]:.3f}, "
                f"time {before[1]:.2f} to {after[1]:.2f} s",
                flush=True,
            )
    print(f"the largest step is {worst - 1:.0%}")
    return worst <= MOST_STEP


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
