"""How each label observes its row's latent value, summarised as a Gaussian *site*.

A site is link(y) + shift, with the variance of the label's error plus `extra`. For an ordinary
label both are 0. A bound's site comes from expectation propagation (Minka, 2001). Any label may be
wild, and then says nothing (Box and Tiao, 1968), so its site widens as that grows likelier.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaln, log_ndtr

from rankqp.gp.priors import Priors
from rankqp.inputs.checks import Floats, Indices

LEAST_WEIGHT = 1e-200
DISTRUSTED = 0.5  # the probability of being wild, above which a label is named


class Labels(NamedTuple):
    rows: Indices
    y: Floats
    side: Any  # 1 where y is a lower bound, −1 an upper bound, and 0 a measurement
    error: Floats  # NaN if unknown
    item: Indices
    has_remainder: bool  # whether errors or items were given, which part a remainder from an error

    def take(self, which: Any) -> Labels:
        rows, y, side, error, item = (column[which] for column in self[:-1])
        return Labels(rows, y, side, error, item, self.has_remainder)

    def within(self, limits: Floats) -> Labels:
        """A measurement at a limit is a bound: the latent value may lie any distance past it."""
        at_limit = (self.y >= limits[1]).astype(np.int8) - (self.y <= limits[0])
        return self._replace(side=np.where(self.side == 0, at_limit, self.side))

    def values(self) -> Indices:
        """Equal for equal labels, and increasing with y."""
        return 3 * np.unique(self.y, return_inverse=True)[1] + self.side


class Sites(NamedTuple):
    """Relative to each label's *noise*, the variance that it shares with no other, so that a
    site means the same while the hyperparameters move."""

    shift: Floats  # in standard deviations
    extra: Floats  # in variances
    power: Floats  # the site is divided by this power of the variance, to match the gradient in it
    trust: Floats  # the probability that the label is not wild

    def take(self, which: Any) -> Sites:
        return Sites(*(column[which] for column in self))

    def distance(self, other: Sites) -> float:
        """The greatest change in a site's weight, or in its weighted shift."""
        ours, theirs = (1 / (1 + each.extra) for each in (self, other))
        shifts = ours * self.shift - theirs * other.shift
        return float(np.abs([ours - theirs, shifts]).max(initial=0))


def log_wild(x: Floats, side: Any, priors: Priors) -> Floats:
    """The likelihood of a wild label x, in standard deviations from the median.

    It errs by a factor more often than by an amount: P(|X| > x) = 1 / (1 + log(1 + x / scale)).
    """
    orders = np.log1p(np.abs(x) / priors.wild_scale)
    tail = 0.5 / (1 + orders)
    density = tail / ((1 + orders) * (priors.wild_scale + np.abs(x)))
    return np.log(np.where(side == 0, density, np.where(side * x > 0, tail, 1 - tail)))


def log_clustering(n_wild: float, n: int, priors: Priors) -> float:
    """Slips come in batches. This turns their chance at a fixed rate into a beta-binomial one."""
    a, b = priors.wild_labels * priors.wild, priors.wild_labels * (1 - priors.wild)
    return betaln(a + n_wild, b + n - n_wild) - betaln(a, b) - n_wild * np.log(priors.wild)


def tilted(
    residual: Floats, variance: Floats, noise: Floats, side: Any, wild: Floats
) -> tuple[Sites, Floats]:
    """The sites, and each label's log probability given all the others.

    The others predict link(y) with this residual and variance. `wild` is the log probability of
    the linked label together with its being wild. A site moves its row as far as the likelihood
    would, and the noise's variance as far too.
    """
    spread = np.sqrt(variance)
    z = (residual / spread).clip(-1e6, 1e6)
    normal, beyond = -(z**2 + np.log(2 * np.pi)) / 2, log_ndtr(-side * z)
    sound = np.where(side == 0, normal - np.log(spread), beyond)
    total = np.logaddexp(sound, wild)
    trust = np.exp(sound - total)
    # The mean of a standard normal variable that exceeds side · z, and its excess.
    mills = np.exp(normal - beyond)
    excess = np.maximum(mills - side * z, 1 / (2 + np.abs(z)) ** 2)
    weight = trust * np.where(side == 0, 1, mills * excess)
    weight, shift = weight.clip(LEAST_WEIGHT, 1), np.where(side == 0, 0, side / excess - z)
    # Twice the derivatives in the noise's logarithm, of the label's cost and of the site's.
    share, pull = noise / variance, weight * (z + shift)
    wanted = np.where(side == 0, 1 - z**2, -side * z * mills)
    found = (1 - weight * (z + shift) ** 2) * (1 - weight + share * weight) + pull * shift
    power = (share * trust * wanted - found) / 2
    return Sites(shift / np.sqrt(share), (1 / weight - 1) / share, power, trust), total
