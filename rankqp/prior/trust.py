"""The hypotheses: that the labels follow no source, one source, or several pooled."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import comb, log

import numpy as np

from rankqp.inputs.checks import Floats
from rankqp.prior.accounts import Account, related, unrelated
from rankqp.prior.kernels import Space, bases
from rankqp.prior.labels import Labels
from rankqp.prior.numerics import log_sum
from rankqp.prior.reconciling import pooled
from rankqp.prior.relevance import SEARCH_ROWS, stretched
from rankqp.prior.ridge import Ridge
from rankqp.prior.scores import Scores
from rankqp.prior.trend import fit_trends

# Scores that the features cannot predict are probably junk. These are the log prior odds that
# scores bear on the labels, at three log Bayes factors of the scores against white noise.
STRUCTURES, LOG_ODDS = (-3.0, 0.0, 3.0), (-2.5, -0.4, 1.0)
# In a pool, no source is taken to be exact, and none to be worthless.
SIGNAL_RANGE, LEAST_CONVICTION = (0.02, 0.95), 0.01


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """That the labels follow one set of scores, or none."""

    scores: Scores | None
    shares: dict[str, float]  # of each source in the scores
    accounts: list[Account]
    log_prior: float

    @property
    def log_joint(self) -> float:
        return self.log_prior + log_sum([log_sum(account.log_joint) for account in self.accounts])

    def directions(self, alone: Hypothesis) -> Floats:
        """The probabilities that the labels follow the scores, and that they oppose them."""
        logs = [
            self.log_prior + log_sum([account.with_sign(sign) for account in self.accounts])
            for sign in (1, -1)
        ]
        return np.exp(np.array(logs) - log_sum([*logs, alone.log_joint]))

    @property
    def noise(self) -> float:
        """The share of the scores' variance that the features do not explain."""
        trends = [account.trend for account in self.accounts if account.trend]
        return float(sum(np.exp(trend.log_weight) * trend.noise for trend in trends))


def labels_alone(space: Space, labels: Labels) -> Hypothesis:
    """A Gaussian process on each basis. Its prior sums to 1, so the others are odds against it."""
    centers = space.centers(labels.rows, labels.rows)
    sample = labels.as_scores().thinned(SEARCH_ROWS, space.key)
    fits = [Ridge.of(space, sample, basis) for basis in bases(space, centers)]
    fits += stretched(space, sample, centers, fits)
    accounts, priors = zip(*(unrelated(space, labels, fit.basis) for fit in fits), strict=True)
    return Hypothesis(None, {}, list(accounts), -log_sum(priors))


def following(
    space: Space, labels: Labels, scores: Scores, shares: dict[str, float], log_prior: float = 0.0
) -> Hypothesis:
    trends, structure = fit_trends(space, scores, labels.rows)
    accounts = [related(space, labels, scores, trend) for trend in trends]
    log_odds = float(np.interp(structure, STRUCTURES, LOG_ODDS))
    return Hypothesis(scores, shares, accounts, log_prior + log_odds)


def rivals(
    space: Space, labels: Labels, singles: dict[str, Hypothesis], alone: Hypothesis
) -> list[Hypothesis]:
    """All the hypotheses. The sources share their odds, or many junk ones would add up to trust."""
    shared = replace(alone, log_prior=alone.log_prior + log(max(len(singles), 1)))
    return [shared, *singles.values(), *_pools(space, labels, singles, alone)]


def _pools(
    space: Space, labels: Labels, singles: dict[str, Hypothesis], alone: Hypothesis
) -> list[Hypothesis]:
    """The best 2, 3, 4, 8, … sources, and all, each the right way up and weighed by its noise."""
    names = sorted(singles, key=lambda name: (-singles[name].log_joint, name))
    n, members = len(names), [singles[name] for name in names]
    sources = [member.scores for member in members if member.scores]
    signal = np.clip([1 - member.noise for member in members], *SIGNAL_RANGE)
    conviction = np.array([member.directions(alone) @ [1, -1] for member in members])
    precision = signal / (1 - signal) * np.maximum(np.abs(conviction), LEAST_CONVICTION)
    sign = np.where(conviction < 0, -1.0, 1.0)
    # The labels picked the members from many possible sets, and must pay for that.
    recipes = [
        (sign[:size], precision[:size], min(log(n) - log(comb(n, size)), 0))
        for size in range(2, n + 1)
        if size.bit_count() == 1 or size in (3, n)
    ]
    if n > 2:  # many small sources may each be too weak to judge, so also try all at face value
        recipes.append((np.ones(n), np.ones(n), 0))

    found = []
    for signs, precisions, log_prior in recipes:
        chosen = sources[: len(signs)]
        scores = pooled(chosen, signs, precisions)
        if scores.value.any():
            mass = precisions * [source.dof for source in chosen]
            shares = dict(zip(names, (mass / mass.sum()).tolist(), strict=False))
            found.append(following(space, labels, scores, shares, log_prior))
    return found
