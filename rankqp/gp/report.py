"""What the fit made of each source, and what the user should hear about."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from scipy.special import softmax

from rankqp.caller import warn_caller
from rankqp.exceptions import LabelCoverageWarning, OutlierWarning, ReversedRankingWarning
from rankqp.gp.fit import Hypotheses, Outcome, RankedTable
from rankqp.gp.labels.inference import Candidate
from rankqp.gp.labels.likelihood import DISTRUSTED, Labels
from rankqp.gp.mixture import Mixture
from rankqp.gp.process.linalg import inner
from rankqp.gp.process.points import even_sample
from rankqp.gp.sources.pooling import agrees
from rankqp.gp.sources.scores import Scores
from rankqp.inputs.checks import Floats, Indices
from rankqp.ranking import LONE_SOURCE

HELPS, REVERSED = 0.8, 0.5  # the probabilities, from even odds, that earn these verdicts
BY_CHANCE = 1e-3  # labels drawn at random keep to a given end less often than this
AGREEMENT_ROWS = 20_000

Verdict = Literal["helps", "no evidence", "reversed"]


@dataclass(frozen=True)
class Finding:
    """One source's line in the report.

    Attributes:
        verdict: "helps", "no evidence" or "reversed".
        weight: Its share of the fit, from 0 to 1. What no source has goes to the labels alone.
        agreement: The correlation, within its lists, of its order with the predictions: from
            −1 to 1, and 0 if it has no pairs. It is measured on the rows that were fitted.
        judges: Each judge's reliability by id, from −1 (reversed) through 0 (guessing) to 1.
    """

    verdict: Verdict
    weight: float
    agreement: float
    judges: dict[Any, float] = field(default_factory=dict, hash=False, repr=False)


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


def report(table: RankedTable, outcome: Outcome, labels: Labels | None) -> Report:
    """It also warns."""
    view, distrust, hypotheses = outcome
    rows, findings = even_sample(table.keys, AGREEMENT_ROWS), {}
    view = view.take(rows)._replace(item=None)
    if table.space.sizes.any():  # with features, it is those that a source is compared with
        view = view._replace(scores=[Scores.none(len(rows))] * len(view.scores))
    predicted, predictor = Mixture(view).mean(), view.predictor
    weights = predictor.weights @ [each.pool.shares for each in predictor.components]
    weights *= predictor.limits[0] < predictor.limits[1]
    for k, (name, scores) in enumerate(zip(table.names, table.scores, strict=True)):
        verdict, agreement = _verdict(hypotheses, k), _agreement(scores.take(rows), predicted)
        sign = -1 if verdict == "reversed" else 1  # judges are measured against their majority
        judges = {judge: sign * rho for judge, rho in table.judges[k].items()}
        findings[name] = Finding(verdict, float(weights[k]), agreement, judges)
        _warn_of_source(name, verdict, labels and labelled_end(scores, labels.rows))
    if labels is not None:
        _warn_of_wild(labels.take(distrust > DISTRUSTED))
    return Report(findings)


def _verdict(hypotheses: Hypotheses | None, source: int) -> Verdict:
    """A source earns it alone, or by agreeing with other sources whose pool does."""
    if hypotheses is None or source not in hypotheses.singles:
        return "no evidence"
    directions = _directions(hypotheses, hypotheses.singles[source])
    if hypotheses.pool:
        agreement = hypotheses.agreement[source]
        shared = _directions(hypotheses, hypotheses.pool) * agrees(agreement)
        credit = hypotheses.credit()
        odds = credit[source] / max(credit.values())
        directions = odds * directions / (1 - (1 - odds) * min(directions.sum(), 1))
        directions = np.maximum(directions, shared if agreement > 0 else shared[::-1])
    if directions[1] > max(REVERSED, directions[0]):
        return "reversed"
    return "helps" if directions[0] > HELPS else "no evidence"


def _directions(hypotheses: Hypotheses, candidates: list[Candidate]) -> Floats:
    """The probabilities that the labels follow an index, and that they oppose it.

    The features may explain the labels as well as the index does, and yet the labels follow it. So
    a plain regression on it, under Zellner's (1986) prior, is heard too.
    """
    evidence, beside_features = hypotheses.evidence, hypotheses.directions(candidates, 0.0)
    labels = evidence.labels.take(evidence.tuned)
    score = candidates[0].followed.read(evidence.space.points, labels.rows)
    scored = score.gain > 0  # a smooth trend alone correlates with anything too often
    if np.count_nonzero(scored) < 3:
        return beside_features
    target, latent = evidence.ranks[scored], score.mean[scored]
    r = np.corrcoef(target, latent)[0, 1] if min(np.ptp(latent), np.ptp(target)) > 1e-9 else 0.0
    g = (
        len(target) * np.mean(latent**2).clip(max=1) / 4
    )  # a typical slope is ½, in units of the noise
    log_factor = -(len(target) - 1) / 2 * np.log1p(-g / (1 + g) * r**2) - np.log1p(g) / 2
    backwards = evidence.priors.reversed
    by_sign = np.where([r > 0, r < 0], np.log([1 - backwards, backwards]), -np.inf)
    return np.maximum(beside_features, softmax([*(log_factor + by_sign), 0])[:2])


def _agreement(scores: Scores, predicted: Floats) -> float:
    order, fit = scores.centred(
        np.c_[scores.value, predicted / (np.abs(predicted).max() or 1)], scores.gain
    ).T
    size = np.sqrt(inner(scores.gain, order**2) * inner(scores.gain, fit**2))
    return (
        float(inner(scores.gain, order * fit) / size) if size > 1e-12 * scores.gain.sum() else 0.0
    )


def labelled_end(scores: Scores, labelled: Indices) -> str | None:
    """The end, "top" or "bottom", if the ranked labels keep to one half far beyond chance."""
    labelled, level = labelled[scores.precision[labelled] > 0], scores.mean.round(9)
    for end, value in (("top", level), ("bottom", -level)) if len(labelled) else ():
        reached = np.mean(value[scores.precision > 0] >= value[labelled].min())
        if reached <= 0.5 and reached ** len(labelled) < BY_CHANCE:
            return end
    return None


def _warn_of_source(name: str, verdict: Verdict, end: str | None) -> None:
    source = "the ranking" if name == LONE_SOURCE else f"the source {name!r}"
    if verdict == "reversed":
        warn_caller(
            f"{source} looks reversed: the labels fall as it rises, so the fit reads it backwards. "
            "If a smaller score means a larger target, pass reverse=True with the scores. "
            "Ranks, orders and pairs put the largest target first.",
            ReversedRankingWarning,
        )
    if end:
        warn_caller(
            f"the labels cover only the {end} of {source}, so predictions for the rest are "
            "extrapolations and their intervals may be too narrow. Measure a few rows further "
            f"{'down' if end == 'top' else 'up'} the list.",
            LabelCoverageWarning,
        )


def _warn_of_wild(wild: Labels) -> None:
    if len(wild.rows):
        cells = ", ".join(f"{y:g} at row {row}" for row, y in zip(wild.rows, wild.y, strict=True))
        warn_caller(
            f"y has {cells}, which neither the other labels nor the ranking can explain. The fit "
            "gives such a label almost no weight. Check it for a typing error or a wrong unit.",
            OutlierWarning,
        )
