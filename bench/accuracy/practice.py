"""Where labels are many, chosen or uneven, and features are wide or far away."""

from functools import partial

import numpy as np
import pandas as pd

from bench.accuracy import rivals
from bench.accuracy.field import outcome, scored_on_the_rest
from bench.accuracy.tables import N_POOL, Table, named, text_tables
from rankqp import RankPriorRegressor


def fitted(pool: Table, n: int) -> RankPriorRegressor:
    return RankPriorRegressor().fit(pool.X, pool.labels(n), ranking=pool.ranking())


def against_mixed(table: Table, seed: int, n: int, size: int) -> dict:
    """n labels, or two thirds of a smaller table."""
    pool = table.shuffled(seed, size)
    n = min(n, 2 * len(pool.y) // 3)
    model, parts, y = fitted(pool, n), rivals.kernels(pool.X, pool.proxies), pool.y[:n]
    both = np.c_[rivals.encoded(pool.X), rivals.standardised(pool.proxies)]
    others = {
        "mixed": rivals.mixed(parts, y)[0],
        "without the last two kernels": rivals.mixed(parts[:-2], y)[0],
        "forest": rivals.forest(both[:n], y).predict(both[n:]),
    }
    return outcome(
        pool.y[n:], others, model.transduction_[n:], np.array(model.transduction_interval())[:, n:]
    )


def best_first(table: Table, seed: int) -> Table:
    pool = table.shuffled(seed, 400)
    return pool.take(np.argsort(-rivals.standardised(pool.proxies).sum(axis=1), kind="stable"))


def top_measured(table: Table, seed: int) -> dict:
    """Only the proxy's best 30 rows are labelled."""
    return scored_on_the_rest(best_first(table, seed), 30)


def top_next(table: Table, seed: int, n: int = 30) -> dict:
    """Then 20 more are chosen. The loss is 1 + those that miss the table's best 15%."""
    pool = best_first(table, seed)
    guess = rivals.process(rivals.encoded(pool.X), pool.y[:n], rivals.standardised(pool.proxies))
    picks = {
        "rankqp": fitted(pool, n).suggest(20),
        "proxy order": n + np.arange(20),
        "process": n + np.argsort(-guess)[:20],
    }
    return {
        name: 1 + np.sum(pool.y[rows] < np.quantile(pool.y, 0.85)) for name, rows in picks.items()
    }


def beyond(table: Table, seed: int, n: int = 40) -> dict:
    """The fit sees the lower 60% of the most telling feature. The new rows are its top 20%."""
    numbers = table.X.select_dtypes("number")
    numbers = numbers.loc[:, numbers.nunique() > 10]
    place = numbers[numbers.corrwith(pd.Series(table.y), method="spearman").abs().idxmax()].rank(
        pct=True
    )
    rng = np.random.default_rng(seed)
    low, high = (
        rng.permutation(np.flatnonzero(place <= 0.6))[:300],
        rng.permutation(np.flatnonzero(place > 0.8))[:200],
    )
    both, new, model = table.take(np.r_[low, high]), table.take(high), fitted(table.take(low), n)
    others = rivals.with_learned_proxies(
        rivals.encoded(both.X), both.y[:n], both.proxies[: len(low)]
    )
    parts = rivals.kernels(both.X, both.proxies)[1:]
    H = rivals.standardised(both.proxies[: len(low)]).mean(axis=1)
    learned = np.r_[H, rivals.mixed(parts, H)[0]]
    others["mixed"] = rivals.mixed([rivals.linear_kernel(learned), *parts], both.y[:n])[0]
    others = {name: values[len(low) - n :] for name, values in others.items()}
    return outcome(new.y, others, model.predict(new.X), model.predict_interval(new.X))


def uneven_errors(table: Table, seed: int, exact: int = 20, n: int = 80) -> dict:
    """20 exact labels, and 60 whose known error is as large as the target's spread."""
    pool = table.shuffled(seed, N_POOL)
    error = np.select(
        [np.arange(len(pool.y)) < exact, np.arange(len(pool.y)) < n], [0, pool.y.std()], np.nan
    )
    y = pool.y + error * np.random.default_rng(seed + 1).normal(size=len(error))
    model = RankPriorRegressor().fit(pool.X, y, ranking=pool.ranking(), error=error)
    Z = rivals.encoded(pool.X)
    others = {
        f"{k}, exact labels": v[n - exact :]
        for k, v in rivals.with_proxies(Z, y[:exact], pool.proxies).items()
    }
    others |= rivals.with_proxies(Z, y[:n], pool.proxies)
    others["mixed"] = rivals.mixed(rivals.kernels(pool.X, pool.proxies), y[:n], error[:n])[0]
    interval = np.array(model.posterior(noise=False).interval())[:, n:]
    return outcome(pool.y[n:], others, model.transduction_[n:], interval)


LISTS = partial(
    named, "freesolv esol lipophilicity uvvis tem1 ube4b pten bandgap enthalpy cof houses storms"
)
MANY = partial(named, "gfp pab1 pdz3 lipophilicity-bits uvvis-bits houses bandgap")
NUMERIC = partial(
    named, "esol freesolv uvvis ames houses bandgap baseball biomass college concrete serum spectra"
)
SCENARIOS = {
    "text-30": (partial(against_mixed, n=30, size=500), text_tables),
    "text-100": (partial(against_mixed, n=100, size=500), text_tables),
    "labels-1000": (partial(against_mixed, n=1000, size=1500), MANY),
    "top-measured": (top_measured, LISTS),
    "top-next": (top_next, LISTS),
    "beyond": (beyond, NUMERIC),
    "errors": (uneven_errors, LISTS),
}
