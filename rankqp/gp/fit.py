"""The whole fit: scores from comparisons, a trend for each source, and then the labels."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from rankqp.gp.averaging import average
from rankqp.gp.candidates import Candidate, Index, pooled
from rankqp.gp.comparisons import infer_scores
from rankqp.gp.curves import Curve
from rankqp.gp.hyperpriors import PRIORS
from rankqp.gp.likelihoods import Labels
from rankqp.gp.links import Links
from rankqp.gp.points import InputScaling, median_deviation, robust_spread
from rankqp.gp.pooling import Pool, agrees
from rankqp.gp.predictor import Member, Predictor, Query
from rankqp.gp.replicates import without_copies
from rankqp.gp.scores import Scale, spread_over
from rankqp.inputs.checks import Indices
from rankqp.inputs.columns import Cells
from rankqp.ranking import Sources

SAMPLE_ROWS = 128  # over which a kernel's spread, and a typical variance, are taken
# A far label is believed if its row is in this share at that end of the ranking, or is its first,
# and if it is within this many standard deviations.
EXTREME, CREDIBLE = 0.01, 20.0
MOST_MEMBERS, LEAST_WEIGHT = 3, 0.02  # of the average


class Weighing(NamedTuple):
    """What some labels make of every candidate."""

    labels: Labels  # without the wild ones, or copies
    alone: Candidate | None = None  # None if the labels are all equal
    singles: dict[str, Candidate] = {}  # noqa: RUF012
    pool: Candidate | None = None
    agreement: dict[str, float] = {}  # noqa: RUF012

    def rivals(self) -> list[Candidate]:
        """The sources share their odds, or many junk ones would add up to trust."""
        if self.alone is None:
            return []
        if self.pool is None:
            return [self.alone, *self.singles.values()]
        credit = np.array(list(self.credit().values()))
        shares = zip(self.singles.values(), credit / (2 * credit.sum()), strict=True)
        return [
            self.alone,
            *(each.with_share(share) for each, share in [*shares, (self.pool, 0.5)]),
        ]

    def credit(self) -> dict[str, float]:
        """Relative odds: a source that stands apart from others that agree is the less credible."""
        return {name: PRIORS.dissenter + agrees(self.agreement[name]) for name in self.singles}

    def rivals_given(self, source: str | None) -> list[Candidate]:
        """If there were only this source, or none."""
        return self.rivals()[:1] + ([self.singles[source]] if source in self.singles else [])


class Fit(NamedTuple):
    weighing: Weighing
    fitted: Query  # of the rows that were given
    wild: Indices  # the rows whose labels were left out


class Problem:
    """All that is learned without the labels' values."""

    def __init__(self, cells: Cells, used: Indices, sources: Sources) -> None:
        self.scaling = InputScaling.of(cells.take(used))
        self.points = self.scaling.points(cells)
        self.scores, self.scales, self.judges, self.indices = {}, {}, {}, {}
        for name, lists in sources.lists.items():
            scores, self.judges[name] = infer_scores(lists, sources.n_rows)
            estimate, reading = None, sources.readings.get(name)
            if reading is not None and not reading.grouped:
                self.scales[name] = scale = Scale.of(reading, scores)
                if scale.is_estimate:
                    scores = scale.read(reading.values)
                    estimate = Curve(scale.value, scale.levels / np.abs(scale.levels).max())
            self.scores[name] = scores
            if np.abs(scores.mean).max() > 1e-3:  # a cycle orders nothing
                self.indices[name] = Index.of(self.points, Pool({name: 1.0}), scores, estimate)
        scored = (scores.take(used) for scores in self.scores.values())
        self.sample = used[spread_over(self.points[used], scored, SAMPLE_ROWS)]

    def fit(self, labels: Labels) -> Fit:
        """Wild labels are sought among the measurements, and the fit is then made without them."""
        labels, wild = self.distinct(labels), np.zeros(0, dtype=np.int64)
        while True:
            weighing = self._weigh(labels.take(labels.side == 0))
            leaders = self._leaders(weighing.rivals(), weighing.labels)
            found = (
                max(leaders, key=Candidate.best_case).posterior.wild()[1] if leaders else wild[:0]
            )
            if not len(found):
                break
            if len(believed := np.intersect1d(found, self._supported(weighing))):
                labels = labels._replace(
                    supported=np.isin(labels.rows, believed) | labels.supported
                )
            else:
                wild = np.append(wild, found)
            labels = labels.take(~np.isin(labels.rows, wild))
        if labels.side.any():
            weighing = self._weigh(labels)
            leaders = self._leaders(weighing.rivals(), labels)
        return Fit(weighing, self._averaged(leaders, labels), wild)

    def distinct(self, labels: Labels) -> Labels:
        sides = (labels.take(labels.side == side) for side in np.unique(labels.side))
        kept = [each.rows[without_copies(self.points[each.rows], each.y)] for each in sides]
        return labels.take(np.isin(labels.rows, np.concatenate(kept)))

    def fit_among(self, rivals: list[Candidate], labels: Labels) -> Query:
        """As if there were no other candidates."""
        return self._averaged(self._leaders(rivals, labels), labels)

    def _supported(self, weighing: Weighing) -> Indices:
        """An order cannot say how far out its first row is, so that row's label is believed."""
        (rows, y, *_), related = weighing.labels, weighing.rivals()[1:]
        if not related:
            return rows[:0]
        index, posterior = max(related, key=Candidate.best_case)
        forwards, backwards = logsumexp(posterior.log_joint, axis=(0, 2, 3))
        place = np.sign(forwards - backwards) * index.scores.mean
        low, high = np.quantile(place[index.scores.precision > 0], [EXTREME, 1 - EXTREME])
        distance = (y - np.median(y)) / median_deviation(y)
        at_end = np.where(distance > 0, place[rows] >= high, place[rows] <= low)
        return rows[at_end & (np.abs(distance) < CREDIBLE)]

    def _leaders(self, rivals: list[Candidate], labels: Labels) -> list[Candidate]:
        """The likeliest few, which alone are shown every label."""
        ranked = sorted(rivals, key=Candidate.best_case, reverse=True)[:MOST_MEMBERS]
        least = ranked[0].best_case() + np.log(LEAST_WEIGHT) if ranked else 0
        return [each.extended(self.points, labels) for each in ranked if each.best_case() >= least]

    def _averaged(self, leaders: list[Candidate], labels: Labels) -> Query:
        weights = softmax([each.log_joint for each in leaders]) if leaders else np.zeros(0)
        kept = np.flatnonzero(weights >= LEAST_WEIGHT)
        members = tuple(
            Member(weight, index.pool, average(posterior, index.rows(self.points, self.sample)))
            for weight, (index, posterior) in zip(
                weights[kept] / weights[kept].sum(), [leaders[k] for k in kept], strict=True
            )
        )
        predictor = Predictor(
            self.scaling, tuple(self.scores), self.scales, members, 0.0 if members else labels.y[0]
        )
        return Query(
            predictor, self.points, [leaders[k].followed.scores for k in kept], are_new=False
        )

    def _weigh(self, labels: Labels) -> Weighing:
        if len(labels.y) < 2 or not robust_spread(np.sort(labels.y)):
            return Weighing(labels)
        links = Links.of(labels)

        def candidate(index: Index) -> Candidate:
            return Candidate.of(index, self.points, self.sample, labels, links)

        alone = candidate(Index.none(self.points))
        singles = {name: candidate(index) for name, index in self.indices.items()}
        if len(singles) < 2:
            return Weighing(labels, alone, singles)
        index, agreement = pooled(self.points, self.scores, singles, alone, labels)
        return Weighing(labels, alone, singles, candidate(index), agreement)
