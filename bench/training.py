"""The neural ranker and the boosting objective against trees, and the losses in PyTorch.

The folder holds california.csv, and queries/NAME.npz with the arrays X, y and query.
"""

import argparse
import time
import timeit
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import lightgbm
import numpy as np
from sklearn.datasets import make_friedman1
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import scale

import rankqp
from bench import data
from rankqp import BoostingObjective, NeuralRanker, Ranking, RBFRankRegressor, metrics

TREES = {"verbose": -1, "num_threads": 1, "learning_rate": 0.05, "num_leaves": 15}


def timed(train: Callable) -> tuple[float, Callable]:
    start = time.process_time()
    predict = train()
    return time.process_time() - start, predict


def rankers(X: np.ndarray, y: np.ndarray, group: np.ndarray) -> dict[str, Callable]:
    """Each trains, and returns its way to predict."""
    ranking, sizes = Ranking.from_scores(y, group=group), np.unique(group, return_counts=True)[1]

    def trees(objective: object) -> Callable:
        rows = lightgbm.Dataset(X, y, group=sizes)
        return lightgbm.train(TREES | {"objective": objective}, rows, 100).predict

    return {
        "NeuralRanker": lambda: NeuralRanker().fit(X, y, group).predict,
        "solve": lambda: rankqp.solve(X, None, ranking, loss="logistic", alpha=10).coef.__rmatmul__,
        "BoostingObjective": lambda: trees(BoostingObjective(ranking, weighting="ndcg")),
        "lambdarank": lambda: trees("lambdarank"),
    }


def print_queries(path: Path) -> None:
    X, y, query = (np.load(path)[name] for name in ("X", "y", "query"))
    found: dict[str, list] = {}
    for test in (query % 4 == fold for fold in range(4)):
        for name, train in rankers(X[~test], y[~test], query[~test]).items():
            seconds, predict = timed(train)
            ndcg = metrics.ndcg(
                y[test], predict(X[test]), k=10, gain="exponential", group=query[test]
            )
            found.setdefault(name, []).append((ndcg, seconds))
    for name, folds in found.items():
        print("{}, {}: NDCG@10 {:.3f} in {:.2f} s".format(path.stem, name, *np.mean(folds, axis=0)))


def print_california(folder: Path) -> None:
    X, y = map(scale, data.read(folder, "california"))
    train, test = np.split(np.random.default_rng(0).permutation(len(y)), [16_000])
    mlp = partial(MLPRegressor, hidden_layer_sizes=32, activation="logistic", max_iter=2000)
    for name, model in {
        "NeuralRanker": NeuralRanker(),
        "with the γ loss": NeuralRanker(loss="gamma"),
        "MLPRegressor, L-BFGS": mlp(solver="lbfgs", random_state=0),
        "LightGBM": lightgbm.LGBMRegressor(n_jobs=1, verbose=-1),
    }.items():
        seconds, fitted = timed(partial(model.fit, X[train], y[train]))
        error = metrics.ranking_error(y[test], fitted.predict(X[test]))
        print(f"california, {name}: zero-one error {error:.3f} in {seconds:.2f} s")


def few_labels(seed: int) -> dict[str, float]:
    """Squared errors on Friedman's function, from 2,000 ranked rows, 30 of them labelled."""
    X, target = make_friedman1(4000, noise=1, random_state=seed)
    (X, new), (ranking, truth) = np.split(X, 2), np.split(target, 2)
    y = np.where(np.arange(2000) < 30, ranking, np.nan)
    found = {
        kind.__name__: kind().fit(X, y, ranking=ranking).predict(new)
        for kind in (NeuralRanker, RBFRankRegressor)
    }
    options = TREES | {"objective": BoostingObjective(ranking)}
    trees = lightgbm.train(options, lightgbm.Dataset(X, np.zeros(2000)), 300)
    line = np.polynomial.Polynomial.fit(trees.predict(X[:30]), y[:30], 1)
    found["BoostingObjective and a line"] = line(trees.predict(new))
    return {name: np.mean((predicted - truth) ** 2) for name, predicted in found.items()}


def print_torch(n_lists: int, length: int) -> None:
    """Forward and backward from fresh targets, against the dense form of the logistic loss."""
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(0)
    scores = torch.randn(n_lists, length, requires_grad=True)
    target = torch.randn(scores.shape) if n_lists == 1 else torch.randint(5, scores.shape).float()

    def dense() -> torch.Tensor:
        above = target[:, :, None] > target[:, None, :]
        losses = torch.nn.functional.softplus(scores[:, None, :] - scores[:, :, None])
        return (losses * above).sum() / above.sum()

    def microseconds(loss: Callable) -> float:
        timer = timeit.Timer(lambda: torch.autograd.grad(loss(), scores))
        return 1e6 * min(timer.repeat(timer.autorange()[0] + 2, 1))

    ours = microseconds(partial(rankqp.torch.pairwise_loss, scores, target, loss="logistic"))
    print(f"torch, {n_lists} × {length}: {ours:,.0f} µs, against {microseconds(dense):,.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, metavar="DIR")
    if folder := parser.parse_args().data:
        for path in sorted(folder.glob("queries/*.npz")):
            print_queries(path)
        print_california(folder)
    trials = [few_labels(seed) for seed in range(5)]
    for name in trials[0]:
        print(f"few labels, {name}: squared error {np.mean([each[name] for each in trials]):.2f}")
    for shape in [(1, 32), (1, 256), (1, 4096), (64, 16), (64, 128)] if find_spec("torch") else []:
        print_torch(*shape)
