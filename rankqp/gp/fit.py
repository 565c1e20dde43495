"""The whole fit: scores from comparisons, a trend for each source, and then the labels."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from rankqp.gp.component import Component
from rankqp.gp.curves import Curve
from rankqp.gp.labels.conditioning import condition
from rankqp.gp.labels.evidence import Evidence
from rankqp.gp.labels.inference import Candidate, infer
from rankqp.gp.labels.likelihood import DISTRUSTED, Labels
from rankqp.gp.predictor import LatentView, Predictor
from rankqp.gp.priors import Priors
from rankqp.gp.process.points import even_sample
from rankqp.gp.process.scaling import Scaling
from rankqp.gp.process.tuning import Space
from rankqp.gp.sources import pooling
from rankqp.gp.sources.comparisons import infer_scores
from rankqp.gp.sources.index import Index, agreed_weights, pooled
from rankqp.gp.sources.scores import Scale, Scores
from rankqp.inputs.checks import Floats, Indices
from rankqp.inputs.columns import Cells
from rankqp.ranking import Sources

SAMPLE_ROWS = 64  # that stand for the table
MOST_COMPONENTS, LEAST_WEIGHT = 3, 0.02


class Hypotheses(NamedTuple):
    """What some labels make of each index, read either way up."""

    evidence: Evidence
    alone: Candidate
    singles: dict[int, list[Candidate]]  # by the source's number
    pool: list[Candidate]  # empty unless there are several
    agreement: dict[int, float]  # of each with the others, in standard errors

    def credit(self) -> dict[int, float]:
        """Relative odds: a source that stands apart from others that agree is the less credible."""
        least = self.evidence.priors.dissenter
        return {k: least + pooling.agrees(self.agreement.get(k, 0)) for k in self.singles}

    def weighed(self) -> list[tuple[float, Candidate]]:
        """With their log probabilities. The sources share their odds, or junk would add up."""
        credit = self.credit()
        total = sum(credit.values()) * (2 if self.pool else 1)
        shares = [(credit[k] / total, each) for k, own in self.singles.items() for each in own]
        shares += [(0.5, each) for each in self.pool]
        related = [
            (np.log(s) + each.followed.log_odds + self.fit_of(each), each) for s, each in shares
        ]
        return [(self.alone.log_evidence, self.alone), *related]

    def only(self, source: int | None) -> Hypotheses:
        """As if there were only this source, or none."""
        return self._replace(
            singles={k: v for k, v in self.singles.items() if k == source}, pool=[]
        )

    def fit_of(self, candidate: Candidate) -> float:
        backwards = self.evidence.priors.reversed
        return candidate.log_evidence + np.log(
            1 - backwards if candidate.model.sign > 0 else backwards
        )

    def directions(self, candidates: list[Candidate], log_odds: float) -> Floats:
        """The probabilities that the labels follow an index, and that they oppose it."""
        logs = [*(log_odds + self.fit_of(each) for each in candidates), -np.inf][:2]
        return softmax([*logs, self.alone.log_evidence])[:2]


class Outcome(NamedTuple):
    view: LatentView  # of the rows that were given
    distrust: Floats  # each label's probability of being wild
    hypotheses: Hypotheses | None  # None if the labels could judge no source


class RankedTable:
    """All that is learned without the labels' values."""

    def __init__(
        self, cells: Cells, used: Indices, sources: Sources, item: Indices, priors: Priors
    ) -> None:
        self.item, self.priors, self.names = item, priors, tuple(sources.lists)
        self.has_unused_rows = len(used) < len(item)
        self.scaling = Scaling.of(cells.take(used), priors.bend)
        self.space = Space.of(self.scaling.points(cells), self.scaling.owners(), used, item)
        self.scores, self.judges, self.scales, self.indices = [], [], {}, {}
        noises = []
        for k, (name, lists) in enumerate(sources.lists.items()):
            scores, judges, noise = infer_scores(lists, sources.n_rows, priors)
            noises.append(noise)
            estimate, reading = None, sources.readings.get(name)
            if reading is not None and not reading.grouped:
                self.scales[k] = scale = Scale.of(reading, scores, priors.bend)
                if scale.is_estimate:
                    scores = scale.read(reading.values)
                    estimate = Curve(scale.value, scale.levels / np.abs(scale.levels).max())
            self.scores.append(scores)
            self.judges.append(judges)
            if np.abs(scores.mean).max() > 1e-3:  # a cycle orders nothing
                pool = pooling.Pool(1.0 * (np.arange(len(self.names)) == k))
                index = Index.of(self.space, pool, scores, priors, len(self.names))
                self.indices[k] = index._replace(estimate=estimate)
        self.vote_noise = float(np.median(noises or priors.vote_noise))
        self.keys = self.space.keys + 1e-7 * sum(scores.value for scores in self.scores)
        self.sample = used[even_sample(self.keys[used], SAMPLE_ROWS)]

    def weigh(self, labels: Labels) -> Hypotheses:
        points, evidence = self.space.points, Evidence(self.space, self.keys, labels, self.priors)
        alone = infer(evidence, Index.none(points, len(self.names)), 0)
        rows, target = labels.rows[evidence.tuned], evidence.ranks

        def either_way(index: Index) -> list[Candidate]:
            falls = np.mean((target - target.mean()) * index.read(points, rows).mean) < -1e-9
            return [infer(evidence, index, sign) for sign in (1, -1)[: 1 + int(falls)]]

        singles = {k: either_way(index) for k, index in self.indices.items()}
        found = Hypotheses(evidence, alone, singles, [], {})
        if len(singles) < 2:
            return found
        belief = [
            found.directions(own, own[0].followed.log_odds) @ [1, -1] for own in singles.values()
        ]
        sources = [self.scores[k] for k in singles]
        weights, agreement = agreed_weights(self.space, sources, np.array(belief), self.priors)
        latent = np.transpose([index.read(points, rows).mean for index in self.indices.values()])
        everyone = np.zeros(len(self.names))
        everyone[list(singles)], by_chance = pooling.reweighed(weights, latent, target, self.priors)
        index = pooled(self.space, self.scores, everyone, self.priors)
        pool = either_way(index._replace(log_odds=index.log_odds - by_chance))
        return found._replace(pool=pool, agreement=dict(zip(singles, agreement, strict=True)))

    def posterior(self, hypotheses: Hypotheses, limits: Floats) -> Outcome:
        """The mixture of the likeliest few."""
        evidence, (logs, candidates) = hypotheses.evidence, zip(*hypotheses.weighed(), strict=True)
        weights = softmax(logs)
        kept = np.argsort(-weights, kind="stable")[:MOST_COMPONENTS]
        kept = kept[weights[kept] >= LEAST_WEIGHT * weights.max()]
        weights = weights[kept] / weights[kept].sum()
        parts = (condition(evidence, candidates[k], self.sample) for k in kept)
        components, remainders, distrust = zip(*parts, strict=True)
        scores = [candidates[k].followed.scores for k in kept]
        doubted = np.average(distrust, axis=0, weights=weights)
        errors = np.nan_to_num(evidence.labels.error[doubted <= max(DISTRUSTED, doubted.min())])
        error = np.hypot.reduce(errors) / np.sqrt(len(errors))
        predictor = self._predictor(weights, components, limits)._replace(error=error)
        view = self._view(predictor, scores, list(remainders))
        return Outcome(view, doubted, hypotheses)

    def fit(self, labels: Labels | None, limits: Floats) -> Outcome:
        """Labels that are all equal fix y, and leave only the ranking's own latent scale."""
        if labels is not None and np.ptp(labels.y) > 1e-200:
            return self.posterior(self.weigh(labels), limits)
        index = next(iter(self.indices.values()), Index.none(self.space.points, len(self.names)))
        if len(self.indices) > 1:
            sources, weights = [self.scores[k] for k in self.indices], np.zeros(len(self.names))
            agreed = agreed_weights(self.space, sources, np.ones(len(sources)), self.priors)
            weights[list(self.indices)] = agreed[0]
            index = pooled(self.space, self.scores, weights, self.priors)
        limits = limits if labels is None else np.full(2, labels.y[0])
        predictor = self._predictor(np.ones(1), (Component.of_scores(index),), limits)
        view = self._view(predictor, [index.scores], None)
        return Outcome(view, np.zeros(0 if labels is None else len(labels.y)), None)

    def _view(self, predictor: Predictor, scores: list[Scores], remainders: Any) -> LatentView:
        points, outside = self.space.points, np.zeros(len(self.item))
        if self.has_unused_rows:
            points, outside = predictor.scaling.levelled(points)
        return LatentView(predictor, points, outside, scores, self.item, remainders, True)

    def _predictor(
        self, weights: Floats, components: tuple[Component, ...], limits: Floats
    ) -> Predictor:
        """The more exactly the features fix the target, the farther past them it is continued."""
        points, unscored = self.space.points.take(self.sample), Scores.none(len(self.sample))
        latents = (each.latent(points, unscored, are_new=True) for each in components)
        ratios = [each.mean.std() / each.scale().mean() for each in latents]
        scaling = self.scaling._replace(reach=self.priors.reach * (weights @ ratios) + 1e-3)
        return Predictor(scaling, self.scales, weights, components, limits, 0.0)
