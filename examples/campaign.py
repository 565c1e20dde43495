"""A campaign in rounds: fit, suggest, measure, and fit again. It needs pandas and matplotlib.

The table is synthetic: 600 made-up compounds with ids, a text column, gaps and a docking score. The
assay reads potency only from 4 to 8.5, so some results are bounds.

    python examples/campaign.py [picture.png]
"""

import sys

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from rankqp import Ranking, RankPriorRegressor

N_COMPOUNDS, N_BEST, BATCH, N_ROUNDS = 600, 30, 10, 6
FEATURES = ["series", "logp", "weight", "donors"]
LOWEST, HIGHEST = 4.0, 8.5  # what the assay can read


def library() -> tuple[pd.DataFrame, pd.Series]:
    """The table, and the potencies that measuring everything would give."""
    rng, n = np.random.default_rng(0), N_COMPOUNDS
    series, (logp, weight, fit) = rng.integers(4, size=n), rng.normal(size=(3, n))
    potency = 5.6 + np.array([0.9, 0, -0.3, -0.9])[series] + 0.8 * fit - 0.4 * (logp - 0.5) ** 2
    table = pd.DataFrame(
        {
            "series": np.array(["amide", "urea", "sulfonamide", "ester"])[series],
            "logp": np.where(rng.random(n) < 0.05, np.nan, 3 + logp),
            "weight": 380 + 50 * weight,
            "donors": rng.integers(4, size=n),
            # Docking sees the fit to the pocket, and wrongly favours heavy compounds.
            "docking": -8 - fit - 0.6 * weight + 0.3 * rng.normal(size=n),
        },
        index=[f"CPD-{number:03}" for number in range(n)],
    )
    return table, pd.Series(potency + 0.2 * rng.normal(size=n), table.index)


def measure(table: pd.DataFrame, ids: pd.Index, truth: pd.Series) -> None:
    table.loc[ids, "potency"] = truth[ids].clip(LOWEST, HIGHEST)
    table.loc[ids, "relation"] = np.select(
        [truth[ids] < LOWEST, truth[ids] > HIGHEST], ["<", ">"], "="
    )


def main(picture: str = "campaign.png") -> None:
    table, truth = library()
    table = table.assign(potency=np.nan, relation="=")
    ranking = Ranking.combine(docking=Ranking.from_estimates(table["docking"], reverse=True))

    order = batch = table.index[:BATCH]  # the table is in no particular order
    for _ in range(N_ROUNDS):
        measure(table, batch, truth)
        model = RankPriorRegressor().fit(
            table[FEATURES], table["potency"], ranking, relation=table["relation"]
        )
        batch = table.index[model.suggest(BATCH)]
        order = order.append(batch)

    low, high = model.transduction_interval()
    table = table.assign(estimate=model.transduction_, low=low, high=high)
    counts = table.dropna(subset="potency")["relation"].value_counts().to_dict()
    print(f"Synthetic data. Results so far: {counts}")
    print(model.report_, model.validate(), sep="\n\n", end="\n\nMeasure next:\n")
    print(table.loc[batch, ["series", "docking", "estimate", "low", "high"]].round(2))

    best, spent = truth.nlargest(N_BEST).index, np.arange(1, N_ROUNDS * BATCH + 1)
    by_docking = order[:BATCH].append(table["docking"][BATCH:].sort_values().index)
    figure = Figure(figsize=(6, 3.8), layout="constrained")
    ax = figure.subplots()
    for name, ids in {"rankqp's suggestions": order, "the docking order": by_docking}.items():
        found = ids[: len(spent)].isin(best).cumsum()
        ax.step(spent, found, where="post", label=name)
        print(f"Of the best {N_BEST}, {name} found {found[-1]}")
    ax.plot(spent, spent * N_BEST / N_COMPOUNDS, ":", color="0.4", label="at random, on average")
    ax.set(xlabel="measurements spent", ylabel=f"of the best {N_BEST}, found", xlim=(0, spent[-1]))
    ax.legend()
    figure.savefig(picture, dpi=110)


if __name__ == "__main__":
    main(*sys.argv[1:2])
