"""Every prior belief of the model. Variances are in units of a source's scores, which have 1."""

from typing import Any, NamedTuple

import numpy as np


class LogNormal(NamedTuple):
    median: float
    spread: float  # the standard deviation of the logarithm

    def at(self, deviate: Any) -> Any:
        """The value for a standard normal deviate."""
        return self.median * np.exp(self.spread * deviate)

    def vanishing(self, deviate: Any) -> Any:
        """The same with a long lower tail, for a variance that may well be nothing."""
        return self.at(deviate - np.minimum(deviate + 0.5, 0) ** 2)


class Hyperpriors(NamedTuple):
    # The kernel. Two typical rows are 2 apart in squared distance, times the precision.
    joint_variance: LogNormal = LogNormal(1.2, 1.2)
    effects_variance: LogNormal = LogNormal(0.15, 1.5)
    precision: LogNormal = LogNormal(0.06, 1.5)  # nearly linear, unless the data insist
    few_columns: float = 20.0  # d columns multiply it by 1 + this / d: few can show finer structure
    relevance: LogNormal = LogNormal(1.0, 1.1)  # a column's factor on its share
    replicate_precision: float = 1000.0  # rows within 3% of a standard deviation are near copies

    # What a source's trend leaves: shared by replicates, and each row's own.
    shared_residual: LogNormal = LogNormal(0.02, 2.0)
    own_residual: LogNormal = LogNormal(0.3, 1.5)

    # What the index leaves of the labels. The first multiplies the rest, so that a source can be
    # anything from nearly exact to nearly useless.
    unexplained: LogNormal = LogNormal(1.0, 1.6)
    noise: LogNormal = LogNormal(0.22, 1.2)
    prior_kernel: LogNormal = LogNormal(0.06, 1.6)
    label_kernel: LogNormal = LogNormal(0.012, 1.5)  # small, since it has seen these labels
    replicates: LogNormal = LogNormal(0.005, 2.0)
    trend_kernel: LogNormal = LogNormal(0.05, 1.6)
    curvature: LogNormal = LogNormal(0.09, 1.2)
    alone: tuple[float, float] = (10.0, 40.0)  # with no index, factors on the first two kernels
    # c, the share of a row's residual that its label has.
    loading: tuple[float, float] = (0.7, 0.8)  # a normal's mean and spread, clipped to [0, 1]

    # Sources. People offer a score because they have reason to, and now and then upside down.
    related_odds: float = 3.3  # against the labels alone
    structured: tuple[float, float] = (0.92, 0.25)  # that a related, and another, has a trend
    reversed: float = 0.05
    spacing_counts: float = 0.95  # for estimates, against their order alone
    dissenter: float = 0.03  # the odds of a source that stands apart from others that agree
    source_rows: float = 10.0  # of overlap, at which agreement weighs as much as the labels' view
    source_variance: float = 0.1  # of the sources' slopes about the consensus, in all
    judge_votes: float = 5.0  # judges' worth of belief that judges are mostly right

    # Links: each one's log prior odds against a straight line.
    right_skew: float = -3.5
    left_skew: float = -5.0
    heavy_tails: float = -3.5
    bounded: float = -3.0
    far_label: float = -2.0  # less the logarithm of how far,
    gap_decay: float = 3.0  # times this unless the ranking vouches: a lone label is then wild
    free_form: float = -2.0
    per_piece: float = -0.5
    extrapolation: float = 0.3  # the relative error of a link's slope past the labels
    caution: float = 5.0  # labels' worth of belief that a link ends at its mean slope

    # A wild label is Cauchy about the median, with a scale in the labels' standard deviations.
    wild: float = 0.002
    wild_scale: float = 3.0


PRIORS = Hyperpriors()
