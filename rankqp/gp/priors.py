"""Every prior belief of the model. Variances are in units of a source's scores, which have 1.

A part is switched off by making its median, spread or probability negligible.
"""

from typing import NamedTuple


class LogNormal(NamedTuple):
    median: float
    spread: float  # the standard deviation of the logarithm


class KernelPriors(NamedTuple):
    line: LogNormal  # the variance of the linear terms
    smooth: LogNormal  # of the Cauchy term
    tanimoto: LogNormal
    # The inverse squared lengthscale. Two typical rows are 2 apart in squared distance.
    precision: LogNormal = LogNormal(0.06, 1.35)
    few_columns: float = 20.0  # d columns multiply it by 1 + this / d: few can show finer structure
    relevance: float = 1.15  # the spread of a column's log weight
    rare_flag: float = 15.0  # rows, with which a flag's log weight has half of that spread
    block: float = 0.85  # and of that of the numbers, the flags or the categories together
    saturation: float = 10.0  # however many columns one of those has, they weigh as this many
    levels: float = 1.0  # a factor on the variance of the categories' line
    fingerprint: float = 20.0  # typical flags, at which Tanimoto's term has half of its variance


class Priors(NamedTuple):
    bend: float = 0.04  # the gain in squared correlation with normal scores that a warp must bring
    reach: float = 0.7  # how far a fit goes on past a column's range, per unit of signal to noise
    # The degrees of freedom of a log variance below its median, where it may vanish, and above.
    tails: tuple[float, float] = (6.0, 100.0)

    # A source's trend, and what it leaves.
    trend: KernelPriors = KernelPriors(
        LogNormal(0.06, 1.4), LogNormal(0.8, 1.2), LogNormal(0.3, 1.2)
    )
    residual: LogNormal = LogNormal(0.3, 1.5)
    shared_residual: LogNormal = LogNormal(0.02, 2.0)  # by the rows of an item, or near rows
    near: float = 2000.0  # the precision at which rows are near, over the kernel's

    # Sources. People offer a score because they have reason to, and now and then upside down.
    related_odds: float = 3.3  # against the labels alone
    structured: tuple[float, float] = (0.92, 0.25)  # that a related, and another, has a trend
    reversed: float = 0.05
    dissenter: float = 0.03  # the odds of a source that stands apart from others that agree
    source_rows: float = 10.0  # of overlap, at which agreement weighs as much as the labels' view
    source_variance: float = 0.1  # of the sources' slopes about the consensus, in all
    judge_votes: float = 5.0  # judges' worth of belief that judges are mostly right
    vote_noise: float = 0.25  # the variance with which a judge sees a row, until some have voted

    # The index: how the linked labels follow a source.
    slope: float = 0.45  # the standard deviation of its slope, whose mean is 1
    loading: float = 0.8  # the share of a row's residual from the trend that its label has
    spacing: float = 1.0  # the share of an estimate's spacing that counts, beside its order
    loading_variance: LogNormal = LogNormal(0.13, 0.8)
    spacing_variance: LogNormal = LogNormal(0.015, 0.7)
    curvature: LogNormal = LogNormal(0.03, 1.3)

    # What the index leaves. The first multiplies the rest, so that a source can be anything from
    # nearly exact to nearly useless.
    unexplained: LogNormal = LogNormal(1.0, 1.4)
    discrepancy: KernelPriors = KernelPriors(
        LogNormal(0.08, 1.2), LogNormal(0.25, 1.2), LogNormal(0.3, 1.2), levels=5.0
    )
    alone: float = 4.5  # with no index, a factor on the discrepancy
    trend_error: float = 5.0  # that factor grows by this times the variance of the trend's error
    noise: LogNormal = LogNormal(0.35, 1.15)

    # The link's log slope, as a function of a label's normal score.
    skew: float = 0.12
    kurtosis: float = 0.1
    ranks: float = 0.2  # towards the link that makes the labels normal
    link_tails: float = 3.0
    caution: float = 100.0  # labels' worth of belief that a link goes on at its mean slope or more
    extrapolation: float = 0.45  # the relative error of its slope past the labels
    remoteness: float = 1.3  # the error of a row far outside the others, in the labels' deviations

    # The likelihood.
    wild: float = 0.002
    wild_labels: float = 20.0  # labels' worth of belief in that rate
    wild_scale: float = 3.0  # in the labels' standard deviations
    record: tuple[float, float] = (0.5, 5.0)  # that a ranking's first row is far out, and how far
    doubt: float = 5.0  # labels' worth of variance that most probable hyperparameters leave out
