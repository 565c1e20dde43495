"""How long past `max_time` a solve returns, on the problems of cliffs.py.

    python -m bench.deadlines [ROWS]

Exits 1 if one is over 0.3 s late.
"""

import sys
import time
import warnings
from itertools import cycle

from bench.cliffs import TERMS, TOTAL_WEIGHT, cases
from rankqp import solve
from rankqp.exceptions import NotConvergedWarning

LIMITS, LATEST = (0.0, 0.01, 0.03, 0.06, 0.1, 0.2, 0.4), 0.3  # seconds


def main(n_rows: int) -> bool:
    warnings.simplefilter("ignore", NotConvergedWarning)
    limits, late = cycle(LIMITS), []
    for name, *problem in cases(n_rows, seed=0):
        for loss in ("hinge", "logistic", "listwise"):
            limit, start = next(limits), time.perf_counter()
            solve(*problem, loss=loss, rank_weight=TOTAL_WEIGHT / n_rows, max_time=limit, **TERMS)
            late.append((time.perf_counter() - start - limit, f"{loss}, {name}"))
    print("The latest of {} solves is {:.2f} s late: {}".format(len(late), *max(late)))
    return max(late)[0] > LATEST


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 200_000))
