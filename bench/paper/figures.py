"""Figures 1 to 3."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bench.paper.protocol import Trial, errors, fit, sinc
from bench.paper.tables import PAPER_MODELS

MODELS = [*PAPER_MODELS, "Mean"]
STYLES = ["k-", "C1-", "C0-", "C2--", "C7:"]
AXIS_NAMES = {"n_train": "labelled rows", "p": "ranked rows", "noise": "noise (s.d.)"}


def sinc_fits(seed: int) -> Figure:
    trial = sinc(np.random.default_rng(seed))
    figure = Figure(figsize=(8, 4), layout="constrained")
    axes, n = figure.subplots(), trial.n_train
    axes.plot(trial.X_test, trial.y_test, "C3-.", label="sinc")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        for model, style in zip(PAPER_MODELS, STYLES, strict=False):
            axes.plot(trial.X_test, fit(model, trial).predict(trial.X_test), style, label=model)
    axes.plot(trial.X[:n], trial.target[:n], "k+", label="labelled")
    axes.plot(trial.X[n:], trial.target[n:], "ko", fillstyle="none", label="ranked only")
    axes.set(xlabel="x", ylabel="y", title="The first trial")
    figure.legend(loc="outside right")
    return figure


def sinc_sweeps(seeds: range) -> Figure:
    figure = Figure(figsize=(11, 3.4), layout="constrained")
    sweeps = {"n_train": (10, 20, 30, 40, 60), "p": (5, 10, 20, 40), "noise": (0.1, 0.2, 0.3, 0.4)}
    for axes, (setting, values) in zip(figure.subplots(1, 3), sweeps.items(), strict=True):
        _sweep(axes, "sinc", sinc, setting, values, seeds)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right")
    return figure


def data_sweeps(draws: dict[str, partial[Trial]], seeds: range) -> Figure:
    """Each size from half to three times its value in Table II, with the other held."""
    figure = Figure(figsize=(11, 6), layout="constrained")
    for column, (name, draw) in zip(figure.subplots(2, len(draws)).T, draws.items(), strict=True):
        for axes, setting in zip(column, ("n_train", "p"), strict=True):
            values = [draw.keywords[setting] * halves // 2 for halves in (1, 2, 4, 6)]
            _sweep(axes, name, draw, setting, values, seeds)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right")
    return figure


def _sweep(
    axes: Axes,
    name: str,
    draw: Callable[..., Trial],
    setting: str,
    values: Sequence[float],
    seeds: range,
) -> None:
    means = [errors(MODELS, partial(draw, **{setting: v}), seeds).mean(axis=0) for v in values]
    for model, style, curve in zip(MODELS, STYLES, np.transpose(means), strict=True):
        axes.plot(values, curve, style, marker=".", label=model)
    axes.set(title=name, xlabel=AXIS_NAMES[setting], ylabel="test MSE", xticks=values)
    axes.set_ylim(0, 1.08 * np.max(means))
