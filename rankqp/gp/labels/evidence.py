"""The labels, and all that is worked out from them before an index is chosen."""

import numpy as np

from rankqp.gp.labels.likelihood import Labels, log_wild, tilted
from rankqp.gp.labels.link import LinkFamily
from rankqp.gp.priors import Priors
from rankqp.gp.process.points import even_sample, originals
from rankqp.gp.process.tuning import Space
from rankqp.gp.sources.comparisons import normal_scores
from rankqp.inputs.checks import Floats

TUNING_LABELS = 400  # that choose the hyperparameters; the weights see every label
MAX_CENTRES = 1000  # among the labels
# Before anything is fitted: a standardised label's variance, and a log factor on its being wild.
FIRST_VARIANCE, SUSPICION = 1.5, 1.0


class Evidence:
    """Exact copies of a label all count towards its row's level, but say nothing of the noise."""

    def __init__(self, space: Space, keys: Floats, labels: Labels, priors: Priors) -> None:
        """`keys` tell the table's rows apart, by their features and their scores."""
        self.space, self.labels, self.priors, keys = space, labels, priors, keys[labels.rows]
        values = labels.values()
        self.original = originals(keys, labels.item, values)
        self.distinct = distinct = np.unique(self.original)
        self.links = LinkFamily.of(labels.take(distinct), priors)
        by_value = distinct[np.lexsort((keys[distinct], values[distinct]))]
        self.tuned = by_value[even_sample(np.arange(len(by_value)), TUNING_LABELS)]
        self.kernels = space.kernels(labels.rows[self.tuned], priors.discrepancy)
        self.centres = labels.rows[distinct][even_sample(keys[distinct], MAX_CENTRES)]
        # Each copy of a label was another chance to notice a slip.
        x, count = self.links.standardised(labels.y), np.bincount(self.original)[self.original]
        self.copies = np.minimum(count, np.median(count[distinct]))  # of the table as a whole
        # Labels that tie were rounded, to about the gap between those that do not.
        levels, counts = np.unique(x[distinct][labels.side[distinct] == 0], return_counts=True)
        gap = np.median(np.diff(levels).clip(max=1)) if len(levels) > 1 else 1.0
        self.rounding = np.isin(x, levels[counts > 1]) * (labels.side == 0) * gap / np.sqrt(12)
        self.wild = count * np.log(priors.wild) + log_wild(x, labels.side, priors)
        variance, is_bound = np.full(len(x), FIRST_VARIANCE), labels.side != 0
        self.wary = wary = tilted(x, variance, variance, labels.side, self.wild + SUSPICION)[0]
        # For plain regressions on the sources. A bound counts as the mean of what it allows.
        expected = np.where(is_bound, (x + wary.shift * variance**0.5) / (1 + wary.extra), x)
        self.ranks = normal_scores(expected[self.tuned])
