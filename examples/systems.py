"""Ranks systems that write text, from a model judge's scores and a few human ratings.

    python examples/systems.py [leaderboard.png]

The data are simulated. The judge scores every text, and likes some systems more than people do.
"""

import sys

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from rankqp import Ranking, RankPriorRegressor, plot

SYSTEMS = ["alder", "birch", "cedar", "elm", "fir", "larch", "maple", "oak"]
N_TEXTS, N_RATED = 150, 12  # for each system


def simulate(rng: np.random.Generator) -> pd.DataFrame:
    system = np.tile(np.arange(len(SYSTEMS)), N_TEXTS)
    skill, favour = rng.normal(size=(2, len(SYSTEMS))) * [[0.4], [0.3]]
    quality = skill[system] + 0.7 * rng.normal(size=len(system))
    return pd.DataFrame(
        {
            "system": np.array(SYSTEMS)[system],
            "judge": quality + favour[system] + 0.4 * rng.normal(size=len(system)),
            "human": np.round(3.2 + quality + 0.3 * rng.normal(size=len(system))).clip(1, 5),
        }
    )


def main(picture: str = "leaderboard.png") -> None:
    texts = simulate(np.random.default_rng(0))
    ratings = texts["human"].where(texts.index < N_RATED * len(SYSTEMS))
    model = RankPriorRegressor(limits=(1, 5))
    model.fit(texts[["system"]], ratings, Ranking.from_estimates(texts["judge"]))

    means = model.posterior().by_group(texts["system"])
    best = means.sample(4000, random_state=0).argmax(axis=1)
    board = pd.DataFrame({"estimate": means.mean()}, index=means.groups)
    board["low"], board["high"] = means.interval(0.9)
    board["chance best"] = np.bincount(best, minlength=len(means)) / len(best)
    board["if all were rated"] = texts.groupby("system")["human"].mean()
    print(board.sort_values("estimate", ascending=False).round(2))

    figure = Figure(figsize=(6, 3.2), layout="constrained")
    plot.leaderboard(means, ax=figure.subplots()).set_title("Mean human rating, from 12 a system")
    figure.savefig(picture, dpi=110)


if __name__ == "__main__":
    main(*sys.argv[1:])
