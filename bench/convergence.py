"""How fast NeuralRanker's excess error falls with the number of training rows m.

The rows are uniform on a cube, and y = f*(x) + noise with a smooth f* of variance 1. No scores
have a lower squared ranking error than f*, and those of f exceed it by exactly 2·Var(f − f*).
"""

import argparse
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from matplotlib.figure import Figure

from rankqp import NeuralRanker
from rankqp.inputs.checks import Floats

DIMENSIONS = (2, 10, 50)
SIZES = np.array([100, 300, 1000, 3000, 10_000, 30_000, 100_000])
LARGE = SIZES >= 3000
NOISE, N_WAVES, N_TEST = 0.5, 4, 20_000


def excess_error(d: int, m: int, seed: int) -> float:
    """f* is a sum of waves along random directions, so it is equally smooth for every d."""
    rng = np.random.default_rng([seed, d])
    directions, phases = rng.normal(size=(d, N_WAVES)), rng.uniform(0, 2 * np.pi, N_WAVES)
    directions *= 1.5 / np.linalg.norm(directions, axis=0)
    X = rng.uniform(-np.sqrt(3), np.sqrt(3), (N_TEST + m, d))
    best = np.sin(X @ directions + phases).sum(axis=1)
    best /= best[:N_TEST].std()
    y = best[N_TEST:] + NOISE * rng.normal(size=m)
    model = NeuralRanker(
        n_hidden=round(m ** (1 / 3)), alpha=0.03, tol=1e-4, max_iter=50_000, random_state=seed
    )
    return 2 * float(np.var(model.fit(X[N_TEST:], y).predict(X[:N_TEST]) - best[:N_TEST]))


def slope(sizes: Floats, errors: Floats) -> str:
    """The mean and standard deviation, over repeats, of the slope on log-log axes."""
    slopes = np.polyfit(np.log(sizes), np.log(errors), 1)[0]
    return f"{slopes.mean():.2f} ± {slopes.std(ddof=1):.2f}"


def main(repeats: int) -> None:
    figure = Figure(figsize=(6.5, 4), layout="constrained")
    axes = figure.subplots()
    print("| d | Slope, all m | Slope, m ≥ 3,000 | Excess at m = 100,000 |\n|---|---|---|---|")
    for d in DIMENSIONS:
        jobs = (delayed(excess_error)(d, m, seed) for m in SIZES for seed in range(repeats))
        errors = np.reshape(Parallel(-1)(jobs), (len(SIZES), repeats))
        slopes = f"{slope(SIZES, errors)} | {slope(SIZES[LARGE], errors[LARGE])}"
        print(f"| {d} | {slopes} | {errors[-1].mean():.4f} |", flush=True)
        axes.loglog(SIZES, errors.mean(axis=1), marker=".", label=f"d = {d}")
        axes.fill_between(SIZES, errors.min(axis=1), errors.max(axis=1), alpha=0.2)
    axes.set(xlabel="training rows, m", ylabel="excess squared ranking error")
    axes.legend(title=f"mean and range of {repeats} repeats")
    Path("results").mkdir(exist_ok=True)
    figure.savefig("results/convergence.png")
    print("The plot is results/convergence.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    main(parser.parse_args().repeats)
