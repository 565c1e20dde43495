"""What users decide from a fit: groups' means, chances, leaderboards and the next comparisons."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr
from sklearn.linear_model import LogisticRegression

from bench.accuracy import practice, rivals
from bench.accuracy.tables import Table, crowd_tables, named, real_tables, text_tables
from rankqp import Ranking, RankPriorRegressor, metrics


def grouped_tables(folder: Path | None) -> dict[str, Table]:
    """Each has a column named "system"."""
    texts = real_tables(folder, ["text/*.csv"]) | text_tables(folder)
    found = {name: table for name, table in texts.items() if name != "mlqe"}
    for name, table in named("pten movies", folder).items():
        found[name] = table._replace(
            X=table.X.rename(columns={"wild": "system", "Genre": "system"})
        )
    return found


def means(table: Table, seed: int, each: int = 8, size: int = 50) -> dict:
    """Each group has 50 rows, 8 of them labelled. The truth is the mean of all 50."""
    table = table.shuffled(seed, len(table.y))
    by_system = table.X.groupby("system")["system"]
    place, kept = by_system.cumcount().to_numpy(), (by_system.transform("size") >= size).to_numpy()
    rows = np.flatnonzero(kept & (place < size))
    pool, n = table.take(rows[np.argsort(place[rows], kind="stable")]), each * len(rows) // size
    system, y = pool.X["system"].to_numpy(), pool.y[:n]
    ours = practice.fitted(pool, n).posterior().by_group(system)
    assert list(ours.groups) == sorted(set(system))
    H = rivals.standardised(pool.proxies).mean(axis=1)
    guess = np.polyval(np.polyfit(H[:n], y, 1), H)
    filled = np.r_[y, rivals.mixed(rivals.kernels(pool.X, pool.proxies), y)[0]]
    members = [system == name for name in ours.groups]
    truth, (low, high) = np.array([pool.y[own].mean() for own in members]), ours.interval()
    estimates = {
        "rankqp": ours.mean(),
        "labels": [y[own[:n]].mean() for own in members],
        "PPI++": [rivals.prediction_powered(y[own[:n]], guess[own]) for own in members],
        "mixed": [filled[own].mean() for own in members],
    }
    losses = {name: np.mean((values - truth) ** 2) for name, values in estimates.items()}
    return losses | {"@coverage": np.mean((low <= truth) & (truth <= high))}


def chances(table: Table, seed: int, n: int = 96) -> dict:
    """Brier's score for being in the best tenth. Among our likeliest tenth, "hits" is the share
    that are, plus 1 less the share that we predict, so it is 1 if the chances are true."""
    pool = table.shuffled(seed, 500)
    level, H = np.quantile(pool.y, 0.9), rivals.standardised(pool.proxies)
    hit, ours = pool.y > level, 1 - practice.fitted(pool, n).posterior().cdf(level)[n:]
    mean, deviation = rivals.mixed(rivals.kernels(pool.X, pool.proxies), pool.y[:n])
    logistic = LogisticRegression().fit(np.r_[H[:n], 0 * H[:2]], np.r_[hit[:n], True, False])
    found = {
        "rankqp": ours,
        "mixed": ndtr((mean - level) / deviation),
        "logistic": logistic.predict_proba(H[n:])[:, 1],
    }
    likeliest = np.argsort(-ours)[: len(ours) // 10]
    losses = {name: np.mean((chance - hit[n:]) ** 2) for name, chance in found.items()}
    return losses | {"@hits": 1 + np.mean((hit[n:] - ours)[likeliest])}


def vote_tables(folder: Path | None) -> dict[str, Table]:
    """`proxies` holds (upper, lower, draw). With no target, the truth is the overall win rate."""
    crowds = crowd_tables(folder).items()
    found = {k: t._replace(proxies=t.proxies * [1, 1, 0]) for k, t in crowds if "spoilt" not in k}
    for path in sorted(folder.rglob("*.votes.csv")) if folder else ():
        votes = pd.read_csv(path).to_numpy()
        players, points = votes[:, :2].ravel(), np.c_[2 - votes[:, 2], votes[:, 2]].ravel() / 2
        rate = np.bincount(players, points) / np.bincount(players)
        found[path.name.removesuffix(".votes.csv")] = Table(None, votes, rate)
    return found


def arena(table: Table, seed: int) -> dict:
    """Five votes for each item, and no labels. The loss is the share of misordered pairs."""
    n = len(table.y)
    votes = np.random.default_rng(seed).permutation(table.proxies)[: 5 * n]
    pairs, draw = votes[:, :2], votes[:, 2] == 1
    ours = (
        RankPriorRegressor().fit(None, None, Ranking.from_pairs(pairs, n, draw=draw)).transduction_
    )
    halves = np.r_[pairs, pairs[~draw], pairs[draw, ::-1]]
    found = {
        "rankqp": ours,
        "Bradley-Terry": rivals.bradley_terry(pairs[~draw], n),
        "with draws": rivals.bradley_terry(halves, n),
    }
    return {name: 1 - metrics.concordance(table.y, scores) for name, scores in found.items()}


def next_pairs(table: Table, seed: int, n: int = 80, batch: int = 40) -> dict:
    """A noisy judge compares 40 random pairs of 80 rows, then four batches of 40. Every way of
    choosing uses our fit, and Bradley-Terry gets the random pairs. The loss is as for `arena`."""
    pool = table.shuffled(seed, n)
    worth, losses = rivals.normal_scores(pool.y), {}

    def at_random(model: RankPriorRegressor | None, rng: np.random.Generator) -> np.ndarray:
        return rng.permutation(n).reshape(batch, 2)

    def neighbours(model: RankPriorRegressor, rng: np.random.Generator) -> np.ndarray:
        return np.argsort(
            model.transduction_ + 0.1 * model.transduction_.std() * rng.normal(size=n)
        ).reshape(batch, 2)

    for name, choose in {
        "rankqp": lambda m, _: m.suggest_pairs(batch),
        "random": at_random,
        "Swiss": neighbours,
    }.items():
        rng, votes, model = np.random.default_rng(seed), np.zeros((0, 2), int), None
        for _ in range(5):
            asked = at_random(model, rng) if model is None else choose(model, rng)
            assert (asked[:, 0] != asked[:, 1]).all()
            assert len({frozenset(pair) for pair in asked.tolist()}) == batch
            first_wins = worth[asked] @ [1, -1] + 0.5 * rng.normal(size=batch) > 0
            votes = np.r_[votes, np.where(first_wins[:, None], asked, asked[:, ::-1])]
            model = RankPriorRegressor().fit(pool.X, None, Ranking.from_pairs(votes, n))
        losses[name] = 1 - metrics.concordance(pool.y, model.transduction_)
        if name == "random":
            losses["Bradley-Terry"] = 1 - metrics.concordance(
                pool.y, rivals.bradley_terry(votes, n)
            )
    return losses


SCENARIOS = {
    "means": (means, grouped_tables),
    "chances": (chances, partial(named, "gfp pab1 pdz3 tem1 esol uvvis houses movies savings")),
    "arena": (arena, vote_tables),
    "next-pairs": (next_pairs, partial(named, "esol houses movies concrete bandgap college")),
}
