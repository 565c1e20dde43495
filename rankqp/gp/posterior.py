"""The public view of a fit: the joint distribution of y over some rows."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rankqp.gp.groups import GroupMeans
from rankqp.gp.mixture import Mixture
from rankqp.inputs import checks, frames
from rankqp.inputs.checks import Floats


class Posterior:
    """The joint distribution of y over some rows. A model's `posterior` method makes it.

    Each summary has one value for each row.

    Attributes:
        groups: After `by_group`, the groups' ids in order. Otherwise None.
    """

    def __init__(
        self, distribution: Mixture | GroupMeans, groups: Any = None, row_names: Any = ()
    ) -> None:
        if not isinstance(distribution, Mixture | GroupMeans):
            raise TypeError("a Posterior comes from a fitted model's posterior method")
        self._distribution, self.groups, self._row_names = distribution, groups, row_names

    def __len__(self) -> int:
        return self._distribution.n_rows

    def __repr__(self) -> str:
        return f"<rankqp posterior of {len(self):,} values>"

    @checks.ignoring_underflow
    def mean(self) -> Floats:
        """The expected y."""
        return self._distribution.mean()

    @checks.ignoring_underflow
    def std(self) -> Floats:
        """The standard deviation of y."""
        return self._distribution.std()

    @checks.ignoring_underflow
    def quantile(self, q: ArrayLike) -> Floats:
        """The value that y is at most with probability q: a number, or one for each row."""
        levels = self._per_row(q, "q")
        if (outside := levels[(levels <= 0) | (levels >= 1)]).size:
            raise ValueError(f"q must be between 0 and 1, as in 0.9, not {outside[0]:g}")
        return self._distribution.quantile(levels)

    def interval(self, coverage: float = 0.9) -> tuple[Floats, Floats]:
        """(low, high): a central interval."""
        tail = max((1 - checks.share(coverage, "coverage")) / 2, 2**-53)
        return self.quantile(tail), self.quantile(1 - tail)

    @checks.ignoring_underflow
    def cdf(self, value: ArrayLike) -> Floats:
        """The probability that y is at most the value: a number, or one for each row."""
        return self._distribution.cdf(self._per_row(value, "value"))

    @checks.ignoring_underflow
    def sample(self, n: int, random_state: Any = None) -> Floats:
        """n joint draws, as [draw, row], in time and memory linear in the rows."""
        n, rng = checks.count(n, "n"), checks.generator(random_state)
        advice = "Take fewer draws at once."
        checks.within_memory(8 * n * len(self), f"{n:,} draws of {len(self):,} rows", advice)
        return self._distribution.sample(n, rng)

    def by_group(self, group: ArrayLike) -> Posterior:
        """The posterior of each group's mean. `group` has an id for each row.

        Over the fitted rows with `noise=True`, a measured row counts as its label, unless that is
        a bound or distrusted. Summaries other than the mean come from draws with a fixed seed.
        """
        frames.same_order_as(self._row_names, group=group)
        number, ids = checks.groups_and_ids(group, len(self), "the posterior")
        return Posterior(GroupMeans(self._distribution, number), ids)

    def _per_row(self, given: Any, name: str) -> Floats:
        frames.same_order_as(self._row_names, **{name: given})
        values = checks.per_row(given, name, "the posterior", len(self))
        if np.isnan(values).any():
            raise ValueError(f"{name} is missing at row {np.flatnonzero(np.isnan(values))[0]}")
        return values


def check_row_order(posterior: Posterior, **aligned: Any) -> None:
    """Refuse arguments whose index names the posterior's rows in another order."""
    frames.same_order_as(posterior._row_names, **aligned)
