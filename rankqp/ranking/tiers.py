"""Tiered lists as flat arrays, and the weights of their pairs."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankqp.inputs.checks import Floats, Indices

WEIGHTINGS = ("uniform", "ndcg", "ndcg_linear")


def run_bounds(*keys: NDArray[Any]) -> Indices:
    """Where each run of entries with equal keys starts, then the number of entries."""
    changes = np.zeros(len(keys[0]) + 1, dtype=bool)
    changes[[0, -1]] = True
    for key in keys:
        changes[1:-1] |= key[1:] != key[:-1]
    return np.flatnonzero(changes).astype(np.int64, copy=False)


@dataclass(frozen=True, eq=False)
class TieredLists:
    """Lists laid end to end, each from its top tier down, and each with two tiers or more.

    An *entry* is one place in one list. Entry a is above the entries from below[a] to the end of
    its list. A loose pair is a list of two tiers whose weight is given rather than worked out.
    """

    rows: Indices  # per entry: its row of the table
    below: Indices  # per entry: where its tier ends
    bounds: Indices  # list i is the entries bounds[i]:bounds[i + 1]
    pair_weight: Floats | None = None  # per list, when the lists are loose pairs
    judge: Indices | None = None  # per list, if judges were named: its place in judge_ids
    judge_ids: tuple[Any, ...] = ()  # all that were named, even if no list of theirs is left
    # Lists of one tier, whose rows were judged level. They hold no pair, so no loss sees them.
    draws: "TieredLists | None" = None

    @classmethod
    def from_sorted(
        cls,
        rows: Indices,
        list_id: Indices,
        tier: NDArray[Any],
        pair_weight: Floats | None = None,
        judge: Indices | None = None,
        judge_ids: tuple[Any, ...] = (),
        *,
        level: bool = False,
    ) -> "TieredLists":
        """From entries in their final order. `pair_weight` and `judge` are indexed by `list_id`.

        It keeps the lists of several tiers or, if `level`, those of several entries in one.
        """
        bounds = run_bounds(list_id)
        has_pairs = tier[bounds[:-1]] != tier[bounds[1:] - 1]
        is_kept = ~has_pairs & (np.diff(bounds) > 1) if level else has_pairs
        if not is_kept.all():
            keep = np.repeat(is_kept, np.diff(bounds))
            rows, list_id, tier = rows[keep], list_id[keep], tier[keep]
            bounds = run_bounds(list_id)
        tiers, kept = run_bounds(list_id, tier), list_id[bounds[:-1]]
        return cls(
            np.array(rows, dtype=np.int64),
            np.repeat(tiers[1:], np.diff(tiers)),
            bounds,
            None if pair_weight is None else pair_weight[kept],
            None if judge is None else judge[kept],
            judge_ids,
        )

    @classmethod
    def with_draws(cls, *entries: Any) -> "TieredLists":
        """As `from_sorted`, where a list of one tier is a draw."""
        draws = cls.from_sorted(*entries, level=True)
        return replace(cls.from_sorted(*entries), draws=draws if len(draws.rows) else None)

    def renumbered(self, row: Indices) -> "TieredLists":
        return replace(self, rows=row[self.rows], draws=self.draws and self.draws.renumbered(row))

    @property
    def sizes(self) -> Indices:
        return self.bounds[1:] - self.bounds[:-1]

    @property
    def list_id(self) -> Indices:
        return self.per_entry(np.arange(len(self.bounds) - 1))

    @property
    def n_below(self) -> Indices:
        return self.per_entry(self.bounds[1:]) - self.below

    def per_entry(self, per_list: NDArray[Any]) -> NDArray[Any]:
        return per_list.repeat(self.sizes)

    def weights(self, weighting: str) -> Floats:
        """c_ab for each entry a. Under every weighting it depends on the upper entry alone."""
        if self.pair_weight is not None:
            return self.per_entry(self.pair_weight)
        if weighting == "uniform":
            return self.per_entry(2 / self.sizes)
        return self._ndcg_weights(exponential=weighting == "ndcg")

    def _ndcg_weights(self, exponential: bool) -> Floats:
        """c_ab = G_a D_a / (n_a Σ_k G_k D_k)."""
        if not len(self.rows):
            return np.zeros(0)
        tier_sizes = np.diff(run_bounds(self.below))
        tier = np.repeat(np.arange(len(tier_sizes)), tier_sizes)
        level = self.per_entry(tier[self.bounds[1:] - 1]) - tier + 1
        gain = level.astype(float)
        if exponential:  # (2^r − 1) / 2^top: the factor cancels, and nothing overflows
            top = self.per_entry(gain[self.bounds[:-1]])
            with np.errstate(under="ignore"):
                gain = np.exp2(gain - top) - np.exp2(-top)
        position = np.arange(len(tier)) - self.per_entry(self.bounds[:-1]) + 1
        discount = np.bincount(tier, 1 / np.log2(1 + position)) / tier_sizes
        with np.errstate(under="ignore"):
            share = gain * discount[tier]
            share /= self.per_entry(np.add.reduceat(share, self.bounds[:-1]))
            return share / np.maximum(self.n_below, 1)

    def among(self, picked: Indices, n_rows: int, *, level: bool = False) -> "TieredLists":
        """The lists among the picked rows, renumbered. Copies of a row join its tier."""
        copies = np.bincount(picked, minlength=n_rows)
        first_copy = np.cumsum(copies) - copies
        repeats = copies[self.rows]
        entry = np.repeat(np.arange(len(self.rows)), repeats)
        copy = np.arange(len(entry)) - (np.cumsum(repeats) - repeats)[entry]
        rows = np.argsort(picked, kind="stable")[first_copy[self.rows[entry]] + copy]
        tier = self.below[entry]
        rows = rows[np.lexsort((rows, tier))]
        list_id = self.list_id[entry]
        if level:  # copies of one row are no draw with each other
            kept = (np.bincount(self.list_id, repeats > 0) > 1)[list_id]
            rows, list_id, tier = rows[kept], list_id[kept], tier[kept]
        found = self.from_sorted(
            rows, list_id, tier, self.pair_weight, self.judge, self.judge_ids, level=level
        )
        draws = self.draws and self.draws.among(picked, n_rows, level=True)
        return replace(found, draws=draws) if draws and len(draws.rows) else found
