"""The candidate models: that the labels follow no source, one source, or the sources pooled."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from rankqp.gp import pooling
from rankqp.gp.comparisons import linked, normal_scores
from rankqp.gp.curves import Curve
from rankqp.gp.hyperpriors import PRIORS
from rankqp.gp.inference import Posterior, infer
from rankqp.gp.likelihoods import SIGNS, Labels
from rankqp.gp.links import Links
from rankqp.gp.points import Points
from rankqp.gp.pooling import Pool
from rankqp.gp.scores import Scores, spread_over
from rankqp.gp.trend import Rows, Trend
from rankqp.gp.trend_fit import fit_trend
from rankqp.inputs.checks import Floats, Indices

CONSENSUS_ROWS = 5000


class Index(NamedTuple):
    """Scores that the labels may follow, and their trend."""

    pool: Pool
    scores: Scores
    trend: Trend
    log_odds: float  # the prior's, against the labels alone
    estimate: Curve | None = None  # the source's own values, if their spacing may count

    @classmethod
    def none(cls, points: Points) -> Index:
        return cls(Pool({}), Scores.none(len(points)), Trend.flat(points), 0.0)

    @classmethod
    def of(cls, points: Points, pool: Pool, scores: Scores, estimate: Curve | None = None) -> Index:
        """Scores that the features cannot predict are more often junk."""
        trend, scores, log_bayes_factor = fit_trend(points, scores)
        structured = expit(log_bayes_factor)
        related, unrelated = (
            chance * structured + (1 - chance) * (1 - structured) for chance in PRIORS.structured
        )
        return cls(pool, scores, trend, np.log(PRIORS.related_odds * related / unrelated), estimate)

    def rows(self, points: Points, rows: Indices) -> Rows:
        return self.trend.rows(points[rows], self.scores.take(rows), are_new=False)


class Candidate(NamedTuple):
    followed: Index
    posterior: Posterior

    @classmethod
    def of(
        cls, index: Index, points: Points, sample: Indices, labels: Labels, links: Links
    ) -> Candidate:
        rows = index.rows(points, labels.rows)
        return cls(index, infer(index.trend, index.estimate, points[sample], rows, labels, links))

    @property
    def log_joint(self) -> float:
        return self.followed.log_odds + self.posterior.log_evidence

    def best_case(self) -> float:
        """The same, if some labels may be wild."""
        return self.followed.log_odds + self.posterior.wild()[0]

    def extended(self, points: Points, labels: Labels) -> Candidate:
        return Candidate(
            self.followed, self.posterior.extended(self.followed.rows(points, labels.rows), labels)
        )

    def with_share(self, share: float) -> Candidate:
        index = self.followed._replace(log_odds=self.followed.log_odds + np.log(share))
        return Candidate(index, self.posterior)

    def directions(self, alone: Candidate, log_odds: float) -> Floats:
        """The probabilities that the labels follow the index, and that they oppose it."""
        return softmax([*(log_odds + self.posterior.by_sign), alone.log_joint])[:2]


def pooled(
    points: Points,
    scores: Mapping[str, Scores],
    singles: Mapping[str, Candidate],
    alone: Candidate,
    labels: Labels,
) -> tuple[Index, dict[str, float]]:
    """The pool of the sources, and each one's agreement with the rest in standard errors."""
    names, sources = list(singles), [scores[name] for name in singles]
    belief = [SIGNS @ each.directions(alone, each.followed.log_odds) for each in singles.values()]
    scored = [np.flatnonzero(each.precision) for each in sources]
    rows = np.unique(np.concatenate(scored))
    rows = rows[spread_over(points[rows], (each.take(rows) for each in sources), CONSENSUS_ROWS)]
    weights, agreement = pooling.consensus([each.take(rows) for each in sources], np.array(belief))
    weights += np.copysign(1e-9, weights)  # the labels may have ruled out every source
    latent = [each.followed.rows(points, labels.rows).latent for each in singles.values()]
    weights, by_chance = pooling.reweighed(weights, np.transpose(latent), normal_scores(labels.y))

    pool = Pool(dict(zip(names, (weights / np.abs(weights).max()).tolist(), strict=True)))
    unscaled = pool(scores, len(points))
    variance = np.sum(unscaled.mean**2) / np.sum(unscaled.gain**2)
    pool = pool._replace(factor=max(variance, 0.1) ** -0.5)
    sets = [
        k * (len(points) + 1) + each.group[own]
        for k, (each, own) in enumerate(zip(sources, scored, strict=True))
    ]
    group = linked(
        np.concatenate(scored), np.unique(np.concatenate(sets), return_inverse=True)[1], len(points)
    )
    index = Index.of(points, pool, pool(scores, len(points))._replace(group=group))
    index = index._replace(log_odds=index.log_odds - by_chance)
    return index, dict(zip(names, agreement.tolist(), strict=True))
