"""Runs a scenario, and prints our loss over that of the best rival on each table."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
from scipy.stats import gmean

from bench.accuracy.tables import HELD_OUT


def print_scenario(
    name: str, trial: Callable, read: Callable, folder: Path | None, seeds: range
) -> None:
    """A trial gives each method's loss. Its entries that start with @ are shown as they are."""
    if not (tables := read(folder)):
        print(f"{name}: no table for it was given")
        return
    trials = {key: pd.DataFrame([trial(table, s) for s in seeds]) for key, table in tables.items()}
    means = pd.DataFrame({key: each.mean() for key, each in trials.items()}).T
    shares, errors = means.filter(like="@").mean(), means.filter(regex="^[^@]")
    ratios = errors.pop("rankqp") / errors.min(axis=1)
    line = f"{name}: {gmean(ratios):.3f}, worst {ratios.max():.2f}"
    if len(held := ratios[ratios.index.str.removesuffix("-bits").isin(HELD_OUT.split())]):
        line += f", held out {gmean(held):.3f}"
    line += "".join(f", {key[1:]} {share:.2f}" for key, share in shares.items())
    print(line, "\n   ", ", ".join(f"{key} {x:.2f}" for key, x in ratios.items()), flush=True)
