"""Cross-validation over the labels. A held-out row keeps its place in the ranking."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rankqp.caller import warn_caller
from rankqp.exceptions import LabelCoverageWarning, ReplicatesWarning
from rankqp.gp.fit import RankedTable
from rankqp.gp.labels.likelihood import Labels
from rankqp.gp.mixture import Mixture
from rankqp.gp.posterior import Posterior
from rankqp.gp.process.points import originals
from rankqp.gp.report import labelled_end
from rankqp.gp.sources.comparisons import linked
from rankqp.inputs.cells import Mask
from rankqp.inputs.checks import Floats, Indices

N_FOLDS, COVERAGE = 10, 0.9
TWINNED = 0.2  # the share of repeated features that earns a warning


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


def validate(
    table: RankedTable, labels: Labels, is_scored: Mask, groups: Indices | None, limits: Floats
) -> Validation:
    """Groups of labels are dealt to the folds in order of size. A label's copies go with it, or
    they would give it away, and are scored once."""
    group = labels.item if groups is None else groups[labels.rows]
    original = originals(table.keys[labels.rows], labels.item, labels.values())
    sets = np.r_[original, len(original) + np.unique(group, return_inverse=True)[1]]
    group = linked(np.tile(np.arange(len(original)), 2), sets, len(original))
    scored = np.flatnonzero(is_scored & (original == np.arange(len(original))))
    scored = scored[np.argsort(labels.y[scored], kind="stable")]
    in_turn = group[scored][np.sort(np.unique(group[scored], return_index=True)[1])]
    if len(in_turn) < 3:
        raise ValueError(
            "validate needs at least 3 labels that are not bounds, in different groups, "
            f"not {len(in_turn)}"
        )
    _warn_of_optimism(table, labels.take(scored), group[scored] if groups is None else None)
    found = np.zeros((2 + len(table.names), 3, len(labels.y)))  # [model, (mean, low, high), label]
    for fold in range(min(N_FOLDS, len(in_turn))):
        held = np.isin(group, in_turn[fold::N_FOLDS])
        outcomes = [whole := table.fit(labels.take(~held), limits)]
        for source in (None, *range(len(table.names))):
            rivals = whole.hypotheses and whole.hypotheses.only(source)
            outcomes.append(table.posterior(rivals, limits) if rivals else whole)
        for model, outcome in zip(found, outcomes, strict=True):
            posterior = Posterior(Mixture(outcome.view.take(labels.rows[held])))
            model[:, held] = posterior.mean(), *posterior.interval(COVERAGE)
    y, (mean, low, high) = labels.y[scored], found[:, :, scored].swapaxes(0, 1)
    rmse = np.hypot.reduce(mean - y, axis=1) / np.sqrt(len(y))
    coverage = np.mean((low <= y) & (y <= high), axis=1)
    fit, alone, *sources = map(HeldOut, rmse.tolist(), coverage.tolist())
    return Validation(fit, alone, dict(zip(table.names, sources, strict=True)))


def _warn_of_optimism(table: RankedTable, labels: Labels, group: Indices | None) -> None:
    """`group` is None if the user chose the groups."""
    if end := next(filter(None, (labelled_end(each, labels.rows) for each in table.scores)), None):
        warn_caller(
            f"the labels cover only the {end} of the ranking, so validate speaks only for rows "
            "like the labelled ones. The error further along the list may be far larger.",
            LabelCoverageWarning,
        )
    if group is None or not table.space.sizes.any():
        return
    # In a design of a few levels, the unmeasured rows have such twins as well.
    keys, others = table.space.keys[labels.rows], np.delete(table.space.keys, labels.rows)
    one_of_each = keys[np.unique(group, return_index=True)[1]]
    twinned = 1 - len(np.unique(one_of_each)) / len(one_of_each)
    if twinned > 2 * np.isin(others, keys).sum() / max(len(others), 1) + TWINNED:
        warn_caller(
            f"{twinned:.0%} of the labels repeat the features of another. If those are replicates, "
            "they give each other away, and the error on new items is larger: pass item to fit, "
            "or groups to validate.",
            ReplicatesWarning,
        )
