"""Rankings made from the target: how much RankPriorRegressor gains, and how long it takes.

Every trial has 20 labels. An error is a mean squared error as a ratio to that of a Gaussian process
on the labels alone, and a row's first figure is the geometric mean over the data sets.
"""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from scipy.stats import gmean
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.preprocessing import scale

from rankqp import Ranking, RankPriorRegressor

Floats = NDArray[np.float64]
N_LABELS, N_TEST = 20, 1500


class Table(NamedTuple):
    X: Floats
    y: Floats
    proxy: Floats | None = None  # a cheap ordering, made without the target
    truth: Floats | None = None  # the noise-free target, to score against where it is known


class Sample(NamedTuple):
    """The rows given to `fit`. The first N_LABELS are measured."""

    X: Floats
    y: Floats
    proxy: Floats
    spread: float  # of the whole table's targets
    noise: Floats  # standard normal, one per row
    rng: Generator

    def unmeasured(self, scores: Floats) -> Floats:
        """The scores, with the measured rows left out of the list."""
        return np.r_[np.full(N_LABELS, np.nan), scores[N_LABELS:]]

    def top_half(self) -> Floats:
        return self.unmeasured(np.where(self.y > np.median(self.y), self.y, np.nan))

    def pairs(self, flipped: float) -> Ranking:
        """Two random pairs for each unmeasured row, with a share of them the wrong way round."""
        n = len(self.y) - N_LABELS
        first = self.rng.integers(n, size=2 * n)
        pairs = N_LABELS + np.column_stack([first, (first + self.rng.integers(1, n, 2 * n)) % n])
        swap = (self.y[pairs[:, 0]] < self.y[pairs[:, 1]]) ^ (self.rng.random(2 * n) < flipped)
        return Ranking.from_pairs(np.where(swap[:, None], pairs[:, ::-1], pairs), len(self.y))

    def misleading(self) -> Floats:
        """A clean order by a random smooth function of the features."""
        Z = scale(self.X) / np.sqrt(self.X.shape[1])
        waves = Z @ self.rng.normal(size=(Z.shape[1], 50)) + self.rng.uniform(0, 2 * np.pi, 50)
        return self.unmeasured(np.cos(waves).sum(axis=1))

    def good_and_junk(self) -> Ranking:
        return Ranking.combine(good=self.unmeasured(self.y), junk=self.unmeasured(self.noise))


class Scenario(NamedTuple):
    n_ranked: int
    ranking: Callable[[Sample], Ranking | Floats | None]
    needs_proxy: bool = False
    in_list: bool = False  # score the listed rows themselves, by `transduction_`


SCENARIOS = {
    "no-ranking": Scenario(0, lambda s: None),
    "short": Scenario(20, lambda s: s.unmeasured(s.y)),
    "long": Scenario(200, lambda s: s.unmeasured(s.y)),
    "noisy": Scenario(200, lambda s: s.unmeasured(s.y + s.spread * s.noise)),
    "top-half": Scenario(200, Sample.top_half),
    "reversed": Scenario(200, lambda s: s.unmeasured(-s.y)),
    "junk": Scenario(200, lambda s: s.unmeasured(s.noise)),
    "junk-short": Scenario(20, lambda s: s.unmeasured(s.noise)),
    "misleading": Scenario(200, Sample.misleading),
    "good-and-junk": Scenario(200, Sample.good_and_junk),
    "pairs": Scenario(200, partial(Sample.pairs, flipped=0.15)),
    "coin-flips": Scenario(200, partial(Sample.pairs, flipped=0.5)),
    "proxy": Scenario(200, lambda s: s.unmeasured(s.proxy), needs_proxy=True),
    "in-list": Scenario(300, lambda s: s.proxy, needs_proxy=True, in_list=True),
}


class Outcome(NamedTuple):
    error: float
    reference_error: float
    coverage: float  # of the 90% intervals
    helps: float  # whether the last source was reported as helping
    seconds: float


def bundled_tables() -> dict[str, Table]:
    rng = np.random.default_rng(0)
    x = rng.uniform(-10, 10, 5000)
    truth = np.sinc(x / np.pi)
    return {
        "sinc": Table(x[:, None], truth + 0.2 * rng.normal(size=len(x)), truth=truth),
        "diabetes": Table(*load_diabetes(return_X_y=True)),
        "friedman": Table(*make_friedman1(2000, 6, noise=1, random_state=0)),
    }


def simulated_table() -> Table:
    """Friedman's function. Its proxy misses one term, and sees a cause that X does not hold."""
    X, y = make_friedman1(25_000, 6, noise=1, random_state=1)
    hidden, error = np.random.default_rng(1).normal(size=(2, len(y)))
    return Table(X, y + 2 * hidden, proxy=y + 2 * hidden - 5 * X[:, 4] + error)


def read_table(path: Path) -> Table:
    """A header row, then numbers. The target is last, and a column named proxy is no feature."""
    with path.open(encoding="utf-8") as file:
        is_proxy = np.array([name.strip('" \n') == "proxy" for name in file.readline().split(",")])
        values = np.loadtxt(file, delimiter=",", ndmin=2)
    proxy = values[:, is_proxy.argmax()] if is_proxy.any() else None
    return Table(values[:, ~is_proxy][:, :-1], values[:, -1], proxy)


def reference(X: Floats, y: Floats, X_test: Floats) -> Floats:
    """A Gaussian process's mean, averaged by marginal likelihood over widths and noise levels."""
    train, test = (cdist(rows, X, "sqeuclidean") / (2 * X.shape[1]) for rows in (X, X_test))
    evidence, means = [], []
    for width in 0.1 * 2.0 ** np.arange(7):
        gram, cross = (np.exp(-d / width**2) * max(1, width**2) + 10 for d in (train, test))
        eigenvalues, vectors = np.linalg.eigh(gram)
        rotated = vectors.T @ (y - y.mean())
        spectra = eigenvalues + np.logspace(-3, 2, 11)[:, None]
        misfit = (rotated**2 / spectra).sum(axis=1)
        evidence += list(-0.5 * ((len(y) - 1) * np.log(misfit) + np.log(spectra).sum(axis=1)))
        means += list((rotated / spectra) @ (cross @ vectors).T)
    return y.mean() + np.average(means, axis=0, weights=np.exp(np.array(evidence) - max(evidence)))


def trial(table: Table, scenario: Scenario, seed: int) -> Outcome:
    rng, n_seen = np.random.default_rng(seed), N_LABELS + scenario.n_ranked
    seen, rest = np.split(rng.permutation(len(table.y)), [n_seen])
    test = rest[-N_TEST:]  # from the far end, so that lists of any length share their test rows
    proxy = np.full(n_seen, np.nan) if table.proxy is None else table.proxy[seen]
    sample = Sample(
        table.X[seen], table.y[seen], proxy, table.y.std(), rng.normal(size=n_seen), rng
    )
    y, ranking = np.where(np.arange(n_seen) < N_LABELS, sample.y, np.nan), scenario.ranking(sample)

    start = time.perf_counter()
    model = RankPriorRegressor().fit(table.X[seen], y, ranking)
    seconds = time.perf_counter() - start
    if scenario.in_list:
        test, predicted = seen[N_LABELS:], model.transduction_[N_LABELS:]
        low, high = (end[N_LABELS:] for end in model.transduction_interval())
    else:
        predicted, (low, high) = model.predict(table.X[test]), model.predict_interval(table.X[test])

    spread = table.X[seen].std(axis=0)
    Z = table.X / np.where(spread > 0, spread, np.inf)
    alone = reference(Z[seen[:N_LABELS]], y[:N_LABELS], Z[test])
    truth = (table.y if table.truth is None else table.truth)[test]
    verdicts = [finding.verdict for finding in model.report_.values()]
    return Outcome(
        float(np.mean((predicted - truth) ** 2)),
        float(np.mean((alone - truth) ** 2)),
        float(np.mean((low <= table.y[test]) & (table.y[test] <= high))),
        verdicts[-1:] == ["helps"],
        seconds,
    )


def measure(tables: dict[str, Table], scenario: Scenario, seeds: range) -> dict[str, Outcome]:
    """Mean outcomes, for each table that has the rows to train on and 100 more to test on."""
    return {
        name: Outcome(*np.mean([trial(table, scenario, seed) for seed in seeds], axis=0))
        for name, table in tables.items()
        if len(table.y) >= N_LABELS + scenario.n_ranked + 100
    }


def print_scenario(name: str, tables: dict[str, Table], seeds: range) -> None:
    scenario = SCENARIOS[name]
    tables = {key: t for key, t in tables.items() if (t.proxy is not None) == scenario.needs_proxy}
    found = measure(tables or {"simulated": simulated_table()}, scenario, seeds)
    if not found:
        print(f"{name}: no data set has enough rows")
        return
    ratios = {key: outcome.error / outcome.reference_error for key, outcome in found.items()}
    _, _, coverage, helps, _ = np.transpose(list(found.values()))
    print(
        f"{name:<13} error {gmean(list(ratios.values())):.3f}"
        f"  coverage {coverage.mean():.1%} ({coverage.min():.1%} to {coverage.max():.1%})"
        f"  helps {helps.mean():.0%} ({helps.min():.0%} to {helps.max():.0%})"
        f"  [{', '.join(f'{key} {ratio:.3f}' for key, ratio in ratios.items())}]"
    )


def print_growth(tables: dict[str, Table], seeds: range) -> None:
    """Error and time against the length of a true list, on a tenth as many trials."""
    X, y = make_friedman1(22_000, 6, noise=1, random_state=0)
    large = {"friedman": Table(X, y)} | {k: t for k, t in tables.items() if len(t.y) >= 20_500}
    for n_ranked in (200, 2000, 20_000):
        scenario = SCENARIOS["long"]._replace(n_ranked=n_ranked)
        each = (
            f"{name} {outcome.error / outcome.reference_error:.3f} in {outcome.seconds:.2f} s"
            for name, outcome in measure(large, scenario, seeds[::10]).items()
        )
        print(f"growth {n_ranked:>6,} ranked: {', '.join(each)}")


def print_time(tables: dict[str, Table], seeds: range) -> None:
    """A fit with 200 ranked rows, against scikit-learn's optimised process on 220 labelled rows."""
    rival = GaussianProcessRegressor(ConstantKernel() * RBF() + WhiteKernel(), normalize_y=True)
    for name, table in tables.items():
        if len(table.y) < 320:
            continue
        times = []
        for seed in seeds[::3]:
            rows = np.random.default_rng(seed).permutation(len(table.y))[:220]
            X, start = scale(table.X[rows]), time.perf_counter()
            rival.fit(X, table.y[rows])
            theirs = time.perf_counter() - start
            times.append((trial(table, SCENARIOS["long"], seed).seconds, theirs))
        ours, theirs = 1000 * np.median(times, axis=0)
        print(f"time {name}: {ours:.0f} ms against {theirs:.0f} ms, a ratio of {ours / theirs:.1f}")


def read_tables(folder: Path | None) -> dict[str, Table]:
    paths = sorted(folder.glob("*.csv")) if folder else []
    return bundled_tables() | {path.stem: read_table(path) for path in paths}


PARTS = {name: partial(print_scenario, name) for name in SCENARIOS}
PARTS |= {"growth": partial(print_growth), "time": partial(print_time)}
