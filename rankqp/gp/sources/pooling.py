"""Several sources as one: a weighted mean of their scores."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from rankqp.gp.priors import Priors
from rankqp.gp.sources.scores import Scores
from rankqp.inputs.checks import Floats

AGREES = 3.0  # standard errors of agreement, at which a source is as likely as not to be real
ITERATIONS = 30
MOST_LOADING = 0.95  # no source is taken to be the consensus itself


class Pool(NamedTuple):
    weights: Floats  # for each source: 0 if it is left out, and negative if it is read backwards
    factor: float = 1.0  # that gives the mean a variance of 1
    slight: float = 0.25  # sources with less than this share of the heaviest's weight leave doubt

    def __call__(self, sources: Sequence[Scores | None], n_rows: int) -> Scores:
        """A row that only light sources have scored is that much less certain."""
        total, weight, present, variance = np.zeros((4, n_rows))
        for own, scores in zip(self.weights, sources, strict=True):
            if own and scores is not None:
                share = own * scores.gain
                total += share * scores.value
                weight += np.abs(share)
                present += abs(own) * (scores.precision > 0)
                variance += own * share / (1 + scores.precision)
        pooled, rows = Scores.none(n_rows), weight > 1e-100
        doubt = (
            np.maximum(self.slight * np.abs(self.weights).max(initial=0) / present[rows] - 1, 0)
            ** 2
        )
        pooled.value[rows] = self.factor * total[rows] / weight[rows]
        pooled.precision[rows] = 1 / (self.factor**2 * variance[rows] / weight[rows] ** 2 + doubt)
        return pooled

    @property
    def shares(self) -> Floats:
        return np.abs(self.weights) / (np.abs(self.weights).sum() or 1.0)


def consensus(sources: list[Scores], belief: Floats, priors: Priors) -> tuple[Floats, Floats]:
    """Each source's weight, and its agreement with the others in standard errors.

    Each score is loading · consensus + noise (Spearman, 1904). A loading is the regression of a
    source on the consensus of the others, drawn towards the `belief`, from −1 to 1.
    """
    scores = np.array([each.mean for each in sources])
    gain = np.array([each.gain for each in sources])
    loading = belief / 2
    for _ in range(ITERATIONS):
        weight = (loading / (1 - loading**2))[:, None]
        vote, precision = weight * scores, weight * loading[:, None] * gain
        others = (vote.sum(axis=0) - vote) / (1 + precision.sum(axis=0) - precision)
        product, square = np.sum(scores * others, axis=1), np.sum(gain * others**2, axis=1)
        fitted = (product + priors.source_rows * belief / 2) / (square + priors.source_rows)
        loading = (loading + fitted.clip(-MOST_LOADING, MOST_LOADING)) / 2
    # Sources need not agree to be useful, so the belief also counts on its own.
    return loading / (1 - loading**2) + belief / 4, product / np.sqrt(square + 1e-12)


def agrees(standard_errors: float) -> float:
    """The probability that a source shares the others' consensus, either way up."""
    return float(ndtr(abs(standard_errors) - AGREES))


def reweighed(
    weights: Floats, latent: Floats, target: Floats, priors: Priors
) -> tuple[Floats, float]:
    """By Bayesian regression of standardised labels on the sources' [label, source] latent scores.

    The second result is the log likelihood that such a fit gains by chance.
    """
    latent = latent - latent.mean(axis=0)
    index = latent @ weights
    slope = (index @ target) / (index @ index + np.sum(weights**2))
    residual = target - slope * index
    # A source that contradicts the rest has lost its say, and the labels must not restore it.
    deviation = np.sqrt(priors.source_variance * np.abs(weights) / np.abs(weights).sum())
    u, singular, vt = np.linalg.svd(latent * deviation, full_matrices=False)
    shrinkage = singular / (singular**2 + residual.var() + 1e-3)
    change = deviation * (vt.T @ (shrinkage * (residual @ u)))
    # The pool keeps its direction, and the candidate's sign is left to say which way up it is.
    unit = max(abs(slope), 0.3 / np.linalg.norm(weights, 1))
    return weights + np.copysign(1, slope) * change / unit, float(shrinkage @ singular) / 2
