"""What the fit made of each source, and what the user should hear about."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from scipy.special import softmax

from rankqp.caller import warn_caller
from rankqp.exceptions import LabelCoverageWarning, OutlierWarning, ReversedRankingWarning
from rankqp.gp.candidates import Candidate
from rankqp.gp.comparisons import normal_scores
from rankqp.gp.fit import Fit, Problem, Weighing
from rankqp.gp.hyperpriors import PRIORS
from rankqp.gp.likelihoods import Labels
from rankqp.gp.pooling import agrees
from rankqp.gp.scores import Scores, spread_over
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


def report(problem: Problem, fit: Fit, labels: Labels) -> Report:
    """It also warns."""
    fitted, findings = fit.fitted, {}
    rows = spread_over(fitted.points, problem.scores.values(), AGREEMENT_ROWS)
    query = fitted.take(rows)
    if len(fitted.points.shares):  # with features, it is those that a source is compared with
        query = query._replace(scores=[Scores.none(len(rows))] * len(query.scores))
    predicted = query.mean()
    for name, scores in problem.scores.items():
        weight = sum(w * pool.shares.get(name, 0) for w, pool, _ in fitted.predictor.members)
        verdict, agreement = _verdict(fit.weighing, name), _agreement(scores.take(rows), predicted)
        sign = -1 if verdict == "reversed" else 1  # judges are measured against their majority
        judges = {judge: sign * rho for judge, rho in problem.judges[name].items()}
        findings[name] = Finding(verdict, float(weight), agreement, judges)
        _warn_of_source(name, verdict, _labelled_end(scores, labels.rows))
    _warn_of_wild(labels.take(np.isin(labels.rows, fit.wild)))
    return Report(findings)


def _verdict(weighing: Weighing, name: str) -> Verdict:
    """A source earns it alone, or by agreeing with other sources whose pool does."""
    if weighing.alone is None or name not in weighing.singles:
        return "no evidence"
    directions = _directions(weighing.singles[name], weighing.alone)
    if weighing.pool is not None:
        agreement = weighing.agreement[name]
        shared = _directions(weighing.pool, weighing.alone) * agrees(agreement)
        credit = weighing.credit()
        odds = credit[name] / max(credit.values())
        directions = odds * directions / (1 - (1 - odds) * min(directions.sum(), 1))
        directions = np.maximum(directions, shared if agreement > 0 else shared[::-1])
    if directions[1] > max(REVERSED, directions[0]):
        return "reversed"
    return "helps" if directions[0] > HELPS else "no evidence"


def _directions(candidate: Candidate, alone: Candidate) -> Floats:
    """The probabilities that the labels follow an index, and that they oppose it.

    The features may explain the labels as well as the index does, and yet the labels follow it. So
    a plain regression on it, under Zellner's (1986) prior, is heard too.
    """
    weigher = candidate.posterior.weigher
    rows = weigher.evidence.rows
    scored = rows.gain > 0  # a smooth trend alone correlates with anything too often
    if np.count_nonzero(scored) < 3:
        return candidate.directions(alone, 0.0)
    target, latent = normal_scores(weigher.likelihood.labels.y[scored]), rows.latent[scored]
    r = np.corrcoef(target, latent)[0, 1] if min(np.ptp(latent), np.ptp(target)) > 1e-9 else 0.0
    g = len(target) / 4  # a typical slope is ½, in units of the noise
    log_factor = -(len(target) - 1) / 2 * np.log1p(-g / (1 + g) * r**2) - np.log1p(g) / 2
    by_sign = np.where([r > 0, r < 0], np.log([1 - PRIORS.reversed, PRIORS.reversed]), -np.inf)
    plain = softmax([*(log_factor + by_sign), 0])[:2]
    return np.maximum(candidate.directions(alone, 0.0), plain)


def _agreement(scores: Scores, predicted: Floats) -> float:
    order, fit = scores.centred(
        np.c_[scores.value, predicted / (np.abs(predicted).max() or 1)], scores.gain
    ).T
    size = np.sqrt((scores.gain @ order**2) * (scores.gain @ fit**2))
    return float(scores.gain @ (order * fit) / size) if size > 1e-12 * scores.gain.sum() else 0.0


def _labelled_end(scores: Scores, labelled: Indices) -> str | None:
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
            "leaves out such a label. Check it for a typing error or a wrong unit.",
            OutlierWarning,
        )
