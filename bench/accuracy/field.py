"""RankPriorRegressor against the best rival, which is chosen in hindsight for each table."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from bench.accuracy import rivals
from bench.accuracy.tables import (
    N_POOL,
    Table,
    crowd_tables,
    general_tables,
    real_tables,
    shaped_tables,
)
from rankqp import Ranking, RankPriorRegressor

N_NEW = 300


def outcome(truth: np.ndarray, others: dict, ours: np.ndarray, interval: Any = None) -> dict:
    found = {k: np.mean((v - truth) ** 2) for k, v in (others | {"rankqp": ours}).items()}
    if interval is not None:
        inside = ((interval[0] <= truth) & (truth <= interval[1]))[np.argsort(ours)]
        tenth = len(inside) // 10
        found |= {
            "@all": inside.mean(),
            "@low": inside[:tenth].mean(),
            "@high": inside[-tenth:].mean(),
        }
    return found


def listed(table: Table, seed: int, n: int, read: str, size: int = N_POOL) -> dict:
    return scored_on_the_rest(table.shuffled(seed, size), n, read)


def scored_on_the_rest(pool: Table, n: int, read: str = "from_estimates") -> dict:
    """The first n rows are labelled. Where we get only the order, so do the rivals."""
    model = RankPriorRegressor().fit(pool.X, pool.labels(n), ranking=pool.ranking(read))
    proxies = pool.proxies if read == "from_estimates" else rivals.normal_scores(pool.proxies)
    others = rivals.with_proxies(rivals.encoded(pool.X), pool.y[:n], proxies)
    interval = np.array(model.transduction_interval(0.9))[:, n:]
    return outcome(pool.y[n:], others, model.transduction_[n:], interval)


def new_rows(table: Table, seed: int, scored: bool, n: int = 30) -> dict:
    """Rows that fit never saw, with or without their own scores."""
    both = table.shuffled(seed, N_POOL + N_NEW)
    size = min(N_POOL, 2 * len(both.y) // 3)
    pool, new, Z = both.take(slice(size)), both.take(slice(size, None)), rivals.encoded(both.X)
    model = RankPriorRegressor().fit(pool.X, pool.labels(n), ranking=pool.ranking())
    if scored:
        extra, others = {"scores": new.sources()}, rivals.with_proxies(Z, pool.y[:n], both.proxies)
    else:
        extra, others = {}, rivals.with_learned_proxies(Z, pool.y[:n], pool.proxies)
    others = {name: values[size - n :] for name, values in others.items()}
    return outcome(
        new.y, others, model.predict(new.X, **extra), model.predict_interval(new.X, **extra)
    )


def censored(table: Table, seed: int, n: int = 40) -> dict:
    """The top third of the targets are reported only as "> limit"."""
    pool = table.shuffled(seed, N_POOL)
    limit = np.quantile(pool.y, 2 / 3)
    y, above = np.minimum(pool.labels(n), limit), pool.labels(n) > limit
    relation = np.where(above, ">", "=")
    model = RankPriorRegressor().fit(pool.X, y, ranking=pool.ranking(), relation=relation)
    others = rivals.with_proxies(rivals.encoded(pool.X), y[:n], pool.proxies)
    others["tobit"] = rivals.tobit(y[:n], above[:n], pool.proxies)
    return outcome(pool.y[n:], others, model.transduction_[n:])


def judged(table: Table, seed: int, n: int = 15) -> dict:
    """No features: only a crowd's comparisons, and a few labels."""
    order = np.random.default_rng(seed).permutation(len(table.y))
    truth, pairs, judge = (
        table.y[order],
        np.argsort(order)[table.proxies[:, :2]],
        table.proxies[:, 2],
    )
    y = np.where(np.arange(len(truth)) < n, truth, np.nan)
    ranking = Ranking.from_pairs(pairs, len(y), judge=judge)
    model = RankPriorRegressor().fit(None, y, ranking=ranking)
    others = {"mean": truth[:n].mean()}
    for name, judges in {"Bradley-Terry": None, "with judges": judge}.items():
        strength = rivals.bradley_terry(pairs, len(y), judges)
        others[name] = np.polyval(np.polyfit(strength[:n], truth[:n], 1), strength[n:])
    return outcome(truth[n:], others, model.transduction_[n:])


def rounds(table: Table, seed: int) -> dict:
    """Ten labels at random, then four batches of ten. The loss is the number of the table's best
    tenth that are still unmeasured."""
    pool = table.shuffled(seed, N_POOL)
    Z, H, ranking = rivals.encoded(pool.X), rivals.standardised(pool.proxies), pool.ranking()

    def ours(known: np.ndarray, rest: np.ndarray) -> np.ndarray:
        y = np.where(np.isin(np.arange(len(Z)), known), pool.y, np.nan)
        return RankPriorRegressor().fit(pool.X, y, ranking=ranking).suggest(10)

    def by_process(known: np.ndarray, rest: np.ndarray) -> np.ndarray:
        rows = np.r_[known, rest]
        return rest[np.argsort(-rivals.process(Z[rows], pool.y[known], H[rows]))[:10]]

    def by_proxy(known: np.ndarray, rest: np.ndarray) -> np.ndarray:
        return rest[np.argsort(-H[rest].sum(axis=1), kind="stable")[:10]]

    missed = {}
    for name, choose in {"rankqp": ours, "process": by_process, "proxy order": by_proxy}.items():
        known = np.arange(10)
        for _ in range(4):
            known = np.r_[known, choose(known, np.setdiff1d(np.arange(len(Z)), known))]
        assert len(set(known)) == 50, "a row was suggested twice"
        best = np.argsort(-pool.y, kind="stable")[: len(Z) // 10]
        missed[name] = 1 + len(np.setdiff1d(best, known))
    return missed


def chosen(table: Table, seed: int) -> dict:
    """Ten labels at random and thirty chosen for accuracy, against forty at random."""
    pool = table.shuffled(seed, N_POOL)
    rows, ranking = np.arange(len(pool.y)), pool.ranking()
    held_out = rows >= 2 * len(rows) // 3

    def fitted(known: np.ndarray) -> RankPriorRegressor:
        return RankPriorRegressor().fit(
            pool.X, np.where(np.isin(rows, known), pool.y, np.nan), ranking
        )

    picked = fitted(rows[:10]).suggest(30, goal="accuracy", among=~held_out)
    ours, at_random = (
        fitted(known).transduction_[held_out] for known in (np.r_[:10, picked], rows[:40])
    )
    return outcome(pool.y[held_out], {"random labels": at_random}, ours)


def validated(table: Table, seed: int, n: int = 40) -> dict:
    """The error that `validate` reports, over the true one. Neither is squared."""
    pool = table.shuffled(seed, N_POOL)
    model = RankPriorRegressor().fit(pool.X, pool.labels(n), pool.ranking())
    true = np.sqrt(np.mean((model.transduction_ - pool.y)[n:] ** 2))
    return {"rankqp": model.validate().fit.rmse, "true": true}


SCENARIOS: dict[str, tuple[Callable[[Table, int], dict], Callable]] = {
    "estimates-20": (partial(listed, n=20, read="from_estimates"), real_tables),
    "estimates-80": (partial(listed, n=80, read="from_estimates"), real_tables),
    "order-20": (partial(listed, n=20, read="from_scores"), real_tables),
    "order-80": (partial(listed, n=80, read="from_scores"), real_tables),
    "general-20": (partial(listed, n=20, read="from_estimates"), general_tables),
    "general-80": (partial(listed, n=80, read="from_estimates"), general_tables),
    "general-order": (partial(listed, n=20, read="from_scores"), general_tables),
    "scored": (partial(new_rows, scored=True), real_tables),
    "unscored": (partial(new_rows, scored=False), real_tables),
    "shapes-30": (partial(listed, n=30, read="from_scores"), shaped_tables),
    "shapes-300": (partial(listed, n=300, read="from_scores", size=900), shaped_tables),
    "censored": (censored, real_tables),
    "judges": (judged, crowd_tables),
    "rounds": (rounds, real_tables),
    "chosen": (chosen, real_tables),
    "validate": (validated, real_tables),
}
