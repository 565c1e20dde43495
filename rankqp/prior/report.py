"""What the fit made of each source."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rankqp.inputs.checks import Floats, Indices
from rankqp.prior.reconciling import normal_scores
from rankqp.prior.scores import Scores
from rankqp.ranking.tiers import TieredLists

HELPS, REVERSED = 0.7, 0.5  # the posterior probabilities that earn these verdicts
BY_CHANCE = 1e-3  # labels drawn at random keep to a given end less often than this

Verdict = Literal["helps", "no evidence", "reversed"]


@dataclass(frozen=True)
class Finding:
    """One source's line in the report.

    Attributes:
        verdict: "helps", "no evidence" or "reversed", from this source and the labels alone.
        weight: Its share of the fit, from 0 to 1. What no source has goes to the labels alone.
        agreement: The correlation, within its lists, of its order with the predictions: from
            −1 to 1, and 0 if it has no pairs. It is measured on the rows that were fitted.
    """

    verdict: Verdict
    weight: float
    agreement: float


class Report(Mapping[str, Finding]):
    """A `Finding` for each source, by name. It prints as a table."""

    def __init__(self, findings: dict[str, Finding]) -> None:
        self._findings = findings

    def __getitem__(self, source: str) -> Finding:
        return self._findings[source]

    def __iter__(self) -> Iterator[str]:
        return iter(self._findings)

    def __len__(self) -> int:
        return len(self._findings)

    def __repr__(self) -> str:
        if not self:
            return "no ranking: the fit uses the labels alone"
        width = max(map(len, ["source", *self]))
        lines = [
            f"{name:<{width}}  {found.verdict:<11}  {found.weight:6.2f}  {found.agreement:9.2f}"
            for name, found in self.items()
        ]
        return "\n".join([f"{'source':<{width}}  verdict      weight  agreement", *lines])


def verdict(forwards: float, backwards: float) -> Verdict:
    """From the probabilities that the labels follow the source, and that they oppose it."""
    if backwards > REVERSED:
        return "reversed"
    return "helps" if forwards > HELPS else "no evidence"


def agreement(lists: TieredLists, predicted: Floats) -> float:
    """The correlation, within lists, of the normal scores with the predictions."""
    weight = 1.0 if lists.pair_weight is None else lists.per_entry(lists.pair_weight)
    order, fit = normal_scores(lists), predicted[lists.rows]
    fit = fit - lists.per_entry(np.add.reduceat(fit, lists.bounds[:-1]) / lists.sizes)
    size = np.sqrt(np.sum(weight * order**2)) * np.sqrt(np.sum(weight * fit**2))
    return float(np.sum(weight * order * fit) / size) if fit.std() > 1e-9 else 0.0


def labelled_end(scores: Scores, labelled: Indices) -> str | None:
    """The end, "top" or "bottom", if the ranked labels keep to one half far beyond chance."""
    is_labelled = np.isin(scores.rows, labelled)
    if not is_labelled.any():
        return None
    level = scores.value.round(9)
    for end, value in (("top", level), ("bottom", -level)):
        reached = np.mean(value >= value[is_labelled].min())
        if reached <= 0.5 and reached ** is_labelled.sum() < BY_CHANCE:
            return end
    return None


def warn(name: str, found: Finding, end: str | None) -> None:
    source = "the ranking" if name == "ranking" else f"the source {name!r}"
    if found.verdict == "reversed":
        warnings.warn(
            f"{source} looks reversed: the labels fall as it rises, so the fit reads it backwards. "
            "If a smaller score means a larger target, use Ranking.from_scores(…, reverse=True). "
            "Ranks, orders and pairs put the largest target first.",
            UserWarning,
            stacklevel=4,
        )
    if end:
        warnings.warn(
            f"the labels cover only the {end} of {source}, so predictions for the rest are "
            "extrapolations and their intervals may be too narrow. Measure a few rows further "
            f"{'down' if end == 'top' else 'up'} the list.",
            UserWarning,
            stacklevel=4,
        )
