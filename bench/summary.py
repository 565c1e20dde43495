"""Turns pytest-benchmark's JSON into the tables and the plot of docs/benchmarks.md."""

import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

Runs = list[dict[str, Any]]


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def notes(run: dict[str, Any]) -> str:
    figures = {key: value for key, value in run.items() if key not in ("name", "seconds")}
    return ", ".join(f"{key.replace('_', ' ')} {value:.3g}" for key, value in figures.items())


def print_races(groups: dict[str, Runs]) -> None:
    print("| Case | Who | Time | Over rankqp's | Notes |\n|---|---|---|---|---|")
    for group, runs in groups.items():
        ours = next((run["seconds"] for run in runs if run["name"] == "rankqp"), None)
        for run in runs:
            ratio = f"{run['seconds'] / ours:,.2f}" if ours else ""
            print(
                f"| {group} | {run['name']} | {duration(run['seconds'])} | {ratio} | {notes(run)} |"
            )


def show_growth(runs: Runs, path: Path) -> None:
    figure = Figure(figsize=(6.5, 4), layout="constrained")
    axes = figure.subplots()
    print("\n| Growth | Times, by the number of ranked rows |\n|---|---|")
    for name in dict.fromkeys(run["name"] for run in runs):
        times = {run["ranked"]: run["seconds"] for run in runs if run["name"] == name}
        print(f"| {name} | {'; '.join(f'{p:,}: {duration(t)}' for p, t in times.items())} |")
        axes.loglog(
            list(times), list(times.values()), ".-" if "hinge" in name else ".--", label=name
        )
    axes.set(xlabel="ranked rows", ylabel="seconds to a gap of 1e-8")
    axes.legend()
    figure.savefig(path)


def main(path: Path) -> None:
    groups: dict[str, Runs] = defaultdict(list)
    for run in json.loads(path.read_text())["benchmarks"]:
        groups[run["group"]].append(run["extra_info"] | {"seconds": run["stats"]["min"]})
    growth = groups.pop("growth", None)
    print_races(groups)
    if growth:
        show_growth(growth, path.with_name("growth.png"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
