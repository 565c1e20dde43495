"""What a Ranking holds, under the names that the rest of the package uses."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankqp._core.lists import Lists
from rankqp.inputs import checks
from rankqp.inputs.cells import Floats
from rankqp.ranking.tiers import WEIGHTINGS, TieredLists

LONE_SOURCE = "ranking"


@dataclass(frozen=True, eq=False)
class Reading:
    """The scores that a source was made from, and how they were read."""

    values: Floats  # per row, as given; NaN where unscored, and for a grade its place in `grades`
    reverse: bool  # whether a larger value means a smaller target
    is_estimate: bool  # whether their spacing counts, as well as their order
    grouped: bool  # whether they compare only within groups
    grades: tuple[str, ...] | None  # the names of ordered categories, lowest first


@dataclass(frozen=True, eq=False)
class Sources:
    """Named tiered lists over the same rows."""

    n_rows: int
    lists: dict[str, TieredLists]
    row_names: Any = None  # an index or ids, if known: only for noticing a table in another order
    readings: dict[str, Reading] = field(default_factory=dict)  # of the sources made from scores
    item_index: Any = None  # the index that the ids came with: a weaker sign of the rows' order
    _compiled: dict[str, Lists] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def combined(cls, parts: dict[str, "Sources"]) -> "Sources":
        """A part that is itself several sources gives each the name "outer.inner"."""
        first = next(iter(parts))
        lists, readings = {}, {}
        for outer, part in parts.items():
            checks.same_length(outer, part.n_rows, first, parts[first].n_rows)
            for inner, source in part.lists.items():
                name = outer if len(part.lists) == 1 else f"{outer}.{inner}"
                if name in lists:
                    raise ValueError(f"two sources are named {name!r}")
                lists[name] = source
                if inner in part.readings:
                    readings[name] = part.readings[inner]
        row_names = _first_given(part.row_names for part in parts.values())
        item_index = _first_given(part.item_index for part in parts.values())
        return cls(parts[first].n_rows, lists, row_names, readings, item_index)

    def among(self, rows: Any) -> "Sources":
        """The sources among some rows (a slice, a mask or an index array), renumbered."""
        picked = np.arange(self.n_rows)[rows]
        lists = {name: source.among(picked, self.n_rows) for name, source in self.lists.items()}
        readings = {
            name: replace(reading, values=reading.values[picked])
            for name, reading in self.readings.items()
        }
        row_names, item_index = (
            None if names is None else names[picked] for names in (self.row_names, self.item_index)
        )
        return Sources(len(picked), lists, row_names, readings, item_index)

    def without(self, rows: Any) -> "Sources":
        """Over the same table, with some rows unranked."""
        is_kept = ~np.isin(np.arange(self.n_rows), rows)
        kept, lists = np.flatnonzero(is_kept), self.among(is_kept).lists
        lists = {name: each.renumbered(kept) for name, each in lists.items()}
        readings = {
            name: replace(reading, values=np.where(is_kept, reading.values, np.nan))
            for name, reading in self.readings.items()
        }
        return Sources(self.n_rows, lists, self.row_names, readings)

    def is_ranked(self, *, or_drawn: bool = False) -> NDArray[np.bool_]:
        """Per row: whether it is in any pair, or if asked in any draw."""
        ranked = np.zeros(self.n_rows, dtype=bool)
        for source in self.lists.values():
            ranked[source.rows] = True
            if or_drawn and source.draws:
                ranked[source.draws.rows] = True
        return ranked

    def compiled(self, weighting: str) -> Lists:
        """All sources end to end, with their weights, as the compiled kernels read them."""
        checks.one_of(weighting, "weighting", WEIGHTINGS)
        if weighting not in self._compiled:
            parts = list(self.lists.values())
            whole = parts[0] if len(parts) == 1 else _end_to_end(parts)
            weights = _joined([part.weights(weighting) for part in parts])
            self._compiled[weighting] = Lists(whole.rows, whole.below, whole.bounds, weights)
        return self._compiled[weighting]

    def __reduce__(self) -> tuple[Any, ...]:
        return Sources, (self.n_rows, self.lists, self.row_names, self.readings, self.item_index)


def _first_given(values: Iterable[Any]) -> Any:
    return next((value for value in values if value is not None), None)


def _end_to_end(parts: list[TieredLists]) -> TieredLists:
    starts = np.cumsum([0] + [len(part.rows) for part in parts], dtype=np.int64)
    shifted = list(zip(parts, starts, strict=False))
    return TieredLists(
        np.concatenate([part.rows for part in parts]),
        np.concatenate([part.below + start for part, start in shifted]),
        np.concatenate([part.bounds[:-1] + start for part, start in shifted] + [starts[-1:]]),
    )


def _joined(arrays: list[Any]) -> Any:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
