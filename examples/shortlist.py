"""Which candidates should be measured next?

In go a table of candidates with ids, 15 measurements, a simulation's scores and an expert's pairs.
Out comes a shortlist with intervals. The data is synthetic, so the truth is shown beside it.

    python examples/shortlist.py
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankqp import Ranking, RankPriorRegressor

N_SHORTLISTED = 8


class Campaign(NamedTuple):
    ids: list[str]
    features: NDArray[np.float64]  # one row for each id
    measured: dict[str, float]  # yield in per cent: larger is better
    barrier: dict[str, float]  # the simulation's energy: smaller is better, and its scale is off
    preferred: list[tuple[str, str]]  # (better, worse)


def synthetic_campaign() -> tuple[Campaign, NDArray[np.float64]]:
    """300 made-up catalysts, and the yields that measuring them all would give."""
    rng = np.random.default_rng(0)
    ids = [f"CAT-{number:03}" for number in range(300)]
    features = rng.uniform(-1, 1, (len(ids), 5))
    a, b, c, _, _ = features.T
    yields = 55 + 14 * np.sin(2.5 * a) - 20 * b**2 + 12 * a * c + 3 * rng.normal(size=len(ids))

    def some(count: int) -> NDArray[np.int64]:
        return rng.choice(len(ids), count, replace=False)

    def judged(rows: NDArray[np.int64]) -> tuple[str, str]:
        worse, better = rows[np.argsort(yields[rows] + 5 * rng.normal(size=2))]
        return ids[better], ids[worse]

    measured = {ids[row]: yields[row] + rng.normal() for row in some(15)}
    barrier = {ids[row]: np.exp(-(yields[row] + 5 * rng.normal()) / 20) for row in some(200)}
    preferred = [judged(some(2)) for _ in range(250)]
    return Campaign(ids, features, measured, barrier, preferred), yields


def main() -> None:
    (ids, features, measured, barrier, preferred), truth = synthetic_campaign()

    # Every input has one entry for each row of the table, and NaN where nothing is known.
    y = np.array([measured.get(name, np.nan) for name in ids])
    ranking = Ranking.combine(
        simulation=Ranking.from_scores([barrier.get(name, np.nan) for name in ids], reverse=True),
        expert=Ranking.from_pairs(preferred, ids),
    )
    model = RankPriorRegressor().fit(features, y, ranking=ranking)

    # The candidates are rows of the table, so `transduction_` applies: unlike `predict`, it also
    # uses each row's own place in the ranking.
    estimate, (low, high) = model.transduction_, model.transduction_interval(0.9)

    def shortlist(score: NDArray[np.float64]) -> NDArray[np.intp]:
        return np.argsort(-np.where(np.isnan(y), score, -np.inf))[:N_SHORTLISTED]

    print(f"Synthetic data: {len(ids)} candidates, of which {len(measured)} are measured.\n")
    print(model.report_, end="\n\n")
    print("candidate  estimate  90% interval  truth")
    for row in shortlist(estimate):
        interval = f"{low[row]:.1f} to {high[row]:.1f}"
        print(f"{ids[row]:<9}  {estimate[row]:8.1f}  {interval:>12}  {truth[row]:5.1f}")

    alone = RankPriorRegressor().fit(features, y).transduction_
    print("\nMean true yield of a shortlist chosen")
    for name, score in {
        "by the labels alone": alone,
        "as above": estimate,
        "ideally": truth,
    }.items():
        print(f"  {name:<20} {truth[shortlist(score)].mean():.1f}")


if __name__ == "__main__":
    main()
