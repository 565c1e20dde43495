"""How far to trust each source, alone and pooled with others."""

from dataclasses import dataclass
from math import comb, log

import numpy as np

from rankqp._checks import Floats
from rankqp.prior.accounts import Account, Labels, related
from rankqp.prior.kernels import Space
from rankqp.prior.numerics import log_sum
from rankqp.prior.scores import Scores, pooled
from rankqp.prior.trend import fit_trends

# Log prior odds that scores bear on the labels, by their log Bayes factor against white noise.
STRUCTURE, ODDS = (-3.0, 0.0, 3.0), (-2.5, -0.4, 1.0)


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """That the labels follow one set of scores, or none."""

    scores: Scores | None
    shares: dict[str, float]  # of each source in the scores
    accounts: list[Account]
    log_prior: float

    @property
    def log_joint(self) -> float:
        return self.log_prior + log_sum([log_sum(a.log_joint) for a in self.accounts])

    def directions(self, labels_alone: "Hypothesis") -> Floats:
        """The probabilities that the labels follow the scores, and that they oppose them."""
        logs = [
            self.log_prior + log_sum([log_sum(a.log_joint[:, a.sign == s]) for a in self.accounts])
            for s in (1, -1)
        ]
        return np.exp(np.array(logs) - log_sum([*logs, labels_alone.log_joint]))

    @property
    def noise(self) -> float:
        """The share of the scores' variance that the features do not explain."""
        trends = [account.trend for account in self.accounts if account.trend]
        return float(sum(np.exp(trend.log_weight) * trend.noise for trend in trends))


def following(
    space: Space, labels: Labels, scores: Scores, shares: dict[str, float], log_prior: float = 0.0
) -> Hypothesis:
    trends, structure = fit_trends(space, scores, labels.rows)
    accounts = [related(space, labels, scores, trend) for trend in trends]
    return Hypothesis(scores, shares, accounts, log_prior + np.interp(structure, STRUCTURE, ODDS))


def pools(
    space: Space, labels: Labels, singles: dict[str, Hypothesis], labels_alone: Hypothesis
) -> list[Hypothesis]:
    """The best 2, 3, 4, 8, … sources together, each the right way up and weighed by its noise."""
    names = sorted(singles, key=lambda name: (-singles[name].log_joint, name))
    sizes = sorted({min(size, len(names)) for size in (2, 3, *4 * 2 ** np.arange(20))} - {0, 1})
    found = []
    for size in sizes:
        members = [singles[name] for name in names[:size]]
        signal = np.clip([1 - member.noise for member in members], 0.02, 0.95)
        forwards, backwards = np.transpose([m.directions(labels_alone) for m in members])
        precision = signal / (1 - signal) * np.maximum(np.abs(forwards - backwards), 0.01)
        sources = [member.scores for member in members if member.scores]
        scores = pooled(sources, np.sign(forwards - backwards).tolist(), precision.tolist())
        if scores.value.any():
            mass = precision * [source.dof for source in sources]
            shares = dict(zip(names, (mass / mass.sum()).tolist(), strict=False))
            # The labels picked these members from many possible sets, and must pay for that.
            choice = log(len(names)) - log(comb(len(names), size))
            found.append(following(space, labels, scores, shares, min(choice, 0)))
    return found
