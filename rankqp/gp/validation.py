"""Cross-validation over the labels. A held-out row keeps its place in the ranking."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rankqp.gp.fit import Problem
from rankqp.gp.likelihoods import Labels

N_FOLDS, COVERAGE = 10, 0.9


class HeldOut(NamedTuple):
    rmse: float
    coverage: float  # of 90% intervals


@dataclass(frozen=True, repr=False)
class Validation:
    """Held-out error, in the units of y, and coverage. It prints as a table."""

    fit: HeldOut
    labels_alone: HeldOut
    sources: dict[str, HeldOut]  # the labels with that source and no other

    def __repr__(self) -> str:
        rows = [("the fit", self.fit), ("labels alone", self.labels_alone)]
        rows += [(f"only {name}", found) for name, found in self.sources.items()]
        width = max(len(name) for name, _ in rows)
        lines = [
            f"{name:<{width}}  {rmse:9.4g}  {coverage:8.0%}" for name, (rmse, coverage) in rows
        ]
        return "\n".join([f"{'held out':<{width}}       rmse  coverage", *lines])


def validate(problem: Problem, labels: Labels) -> Validation:
    """Measurements are dealt to the folds in order of size. Bounds are always trained on."""
    labels = problem.distinct(labels)  # or a copy would give a held-out label away
    measured = np.flatnonzero(labels.side == 0)
    if len(measured) < 3:
        raise ValueError(
            f"validate needs at least 3 labels that are not bounds, not {len(measured)}"
        )
    measured = measured[np.argsort(labels.y[measured], kind="stable")]
    names = list(problem.scores)
    found = np.zeros((2 + len(names), 3, len(labels.y)))  # [model, (mean, low, high), label]
    for fold in range(min(N_FOLDS, len(measured))):
        held = measured[fold::N_FOLDS]
        weighing, fitted, _ = problem.fit(labels.take(np.setdiff1d(np.arange(len(labels.y)), held)))
        rivals = map(weighing.rivals_given, [None, *names])
        models = [fitted, *(problem.fit_among(each, weighing.labels) for each in rivals)]
        for model, query in zip(
            found, (each.take(labels.rows[held]) for each in models), strict=True
        ):
            model[:, held] = query.mean(), *query.interval(COVERAGE)
    y, (mean, low, high) = labels.y[measured], found[:, :, measured].swapaxes(0, 1)
    rmse = np.hypot.reduce(mean - y, axis=1) / np.sqrt(len(y))
    coverage = np.mean((low <= y) & (y <= high), axis=1)
    fit, alone, *sources = map(HeldOut, rmse.tolist(), coverage.tolist())
    return Validation(fit, alone, dict(zip(names, sources, strict=True)))
