"""An index: scores that the labels may follow, from one source or from a pool of them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from rankqp.gp.curves import Curve
from rankqp.gp.priors import Priors
from rankqp.gp.process.points import Points, even_sample
from rankqp.gp.process.tuning import Space
from rankqp.gp.sources import pooling
from rankqp.gp.sources.comparisons import linked
from rankqp.gp.sources.pooling import Pool
from rankqp.gp.sources.scores import Scores
from rankqp.gp.sources.trend import LatentScore, Trend, fit_trend
from rankqp.inputs.checks import Floats, Indices

CONSENSUS_ROWS = 5000


class Index(NamedTuple):
    pool: Pool
    trend: Trend
    scores: Scores
    log_odds: float  # the prior's, against the labels alone
    whitening: Floats
    factor: Floats  # these two give the trend's error, as in `FittedTrend`
    estimate: Curve | None = None  # the source's own value for a latent score

    @classmethod
    def none(cls, points: Points, n_sources: int) -> Index:
        pool, scores = Pool(np.zeros(n_sources)), Scores.none(points.n_rows)
        return cls(pool, Trend.flat(points), scores, 0.0, np.zeros((0, 0)), np.zeros((1, 0)))

    @classmethod
    def of(
        cls, space: Space, pool: Pool, scores: Scores, priors: Priors, n_sources: int = 1
    ) -> Index:
        """Scores that the features cannot predict are more often junk."""
        trend, scores, log_bayes_factor, whitening, factor = fit_trend(
            space, scores, priors, n_sources
        )
        structured = expit(log_bayes_factor)
        related, unrelated = (
            chance * structured + (1 - chance) * (1 - structured) for chance in priors.structured
        )
        log_odds = np.log(priors.related_odds * related / unrelated)
        return cls(pool, trend, scores, log_odds, whitening, factor)

    def read(self, points: Points, rows: Indices) -> LatentScore:
        return self.trend.read(points.take(rows), self.scores.take(rows), are_new=False)


def agreed_weights(
    space: Space, sources: list[Scores], belief: Floats, priors: Priors
) -> tuple[Floats, Floats]:
    """`pooling.consensus`, on a sample of the scored rows."""
    rows = np.flatnonzero(sum(each.precision for each in sources))
    keys = space.keys + 1e-7 * sum(each.value for each in sources)
    rows = rows[even_sample(keys[rows], CONSENSUS_ROWS)]
    weights, agreement = pooling.consensus([each.take(rows) for each in sources], belief, priors)
    return weights + np.copysign(1e-9, weights), agreement  # the labels may rule out every source


def pooled(space: Space, sources: list[Scores], weights: Floats, priors: Priors) -> Index:
    """The index of the sources' weighted mean. Lists that share a row share an offset."""
    n_rows, pool = len(space.keys), Pool(weights / np.abs(weights).max())
    unscaled = pool(sources, n_rows)
    variance = np.sum(unscaled.mean**2) / np.sum(unscaled.gain**2)
    pool = pool._replace(factor=max(variance, 0.1) ** -0.5)
    source, rows = np.nonzero([each.precision for each in sources])
    lists = source * (n_rows + 1) + np.array([each.group for each in sources])[source, rows]
    group = linked(rows, np.unique(lists, return_inverse=True)[1], n_rows)
    return Index.of(space, pool, pool(sources, n_rows)._replace(group=group), priors)
