"""Reads the orders and pairs that users write, whose entries are row numbers or ids."""

from collections.abc import Iterable, Mapping, Set
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankqp.inputs import checks, frames
from rankqp.inputs.cells import Indices, is_missing
from rankqp.inputs.ids import exact_cells
from rankqp.ranking.sources import LONE_SOURCE, Sources
from rankqp.ranking.tiers import TieredLists

MOST_ROWS = 2**48  # far more than any memory holds


def _as_list(values: Any, name: str, expected: str) -> list[Any]:
    """An ordered collection as a list of plain Python values."""
    if hasattr(values, "__array__"):
        array = exact_cells(values)
        # tolist would turn times in nanoseconds into integers.
        values = list(values) if array.dtype.kind in "mM" and array.ndim else array.tolist()
    if isinstance(values, str | bytes | set | frozenset | Mapping) or not isinstance(
        values, Iterable
    ):
        raise ValueError(f"{name} is {values!r}, but must be {expected}")
    return list(values)


class Items:
    """The rows of a table, known by their numbers or by their ids, and never by both."""

    def __init__(self, items: Any) -> None:
        self.row_of_id: dict[Any, int] | None = None
        self.row_names: NDArray[np.object_] | None = None
        self.index = frames.item_index(items)
        if isinstance(items, Integral):
            self.n_rows = checks.count(items, "items", least=0)
            if self.n_rows > MOST_ROWS:
                raise ValueError(f"items is {items}, but a table has at most {MOST_ROWS:,} rows")
            return
        ids = _as_list(items, "items", "the number of rows, or the rows' ids in row order")
        self.n_rows, self.row_of_id = len(ids), {}
        if ids and isinstance(ids[0], str):  # numbers could match a frame's index by chance
            self.row_names = np.fromiter(ids, object)
        for row, name in enumerate(ids):
            try:
                first = self.row_of_id.setdefault(name, row)
            except TypeError:
                raise ValueError(
                    f"items has {name!r} at row {row}, which cannot be an id"
                ) from None
            if first != row:
                raise ValueError(f"items has the id {name!r} twice, at rows {first} and {row}")

    def ranked_by(self, lists: TieredLists) -> Sources:
        return Sources(self.n_rows, {LONE_SOURCE: lists}, self.row_names, item_index=self.index)

    def row(self, entry: Any, argument: str, index: int) -> int:
        if self.row_of_id is not None:
            try:
                return self.row_of_id[entry]
            except (KeyError, TypeError):
                fault = "which is not among the ids in items"
        elif isinstance(entry, bool) or not isinstance(entry, int | Real):
            fault = "which is not a row number (give the ids as items; write a tie as a set)"
        elif not entry < 0 and entry < self.n_rows and float(entry).is_integer():
            return int(float(entry))
        else:
            fault = f"which is not a row number from 0 to {self.n_rows - 1}"
        raise ValueError(f"{argument}[{index}] has the entry {entry!r}, {fault}")

    def table_of_rows(self, table: Any) -> Indices | None:
        """An integer array of valid row numbers as it stands, or None if it needs a closer look."""
        if self.row_of_id is not None or not isinstance(table, np.ndarray) or table.ndim != 2:
            return None
        if table.dtype.kind not in "iu" or not table.size or np.ma.is_masked(table):
            return None
        in_range = table.min() >= 0 and table.max() < self.n_rows
        distinct = np.diff(np.sort(table, axis=1), axis=1).all()
        return np.asarray(table, dtype=np.int64) if in_range and distinct else None


def _judges(judge: Any, n_lists: int, beside: str) -> tuple[Indices | None, tuple[Any, ...]]:
    """Each list's place among the distinct ids, and those ids in an order of their own."""
    if judge is None:
        return None, ()
    ids = _as_list(judge, "judge", f"an id for each of the {beside}")
    if all(isinstance(each, list) and len(each) == 1 for each in ids):  # a table of one column
        ids = [name for (name,) in ids]
    checks.same_length("judge", len(ids), beside, n_lists)
    try:
        distinct = set(ids)
    except TypeError as error:
        raise ValueError(f"judge must have an id for each of the {beside}: {error}") from None
    if any(map(is_missing, distinct)):
        raise ValueError(f"judge is missing at row {[*map(is_missing, ids)].index(True)}")
    return checks.numbered(ids, distinct)


def read_orders(orders: Any, items: Items, judge: Any) -> TieredLists:
    if (table := items.table_of_rows(orders)) is not None:
        entries = np.arange(table.size)
        judges = _judges(judge, len(table), "orders")
        return TieredLists.from_sorted(
            table.ravel(), entries // table.shape[1], entries, None, *judges
        )
    orders = _as_list(orders, "orders", "a list of orders")
    placed: list[tuple[int, int, int]] = []
    for index, order in enumerate(orders):
        seen: set[int] = set()
        expected = "an order; put even a single order inside a list, as in [[2, 0, 1]]"
        for tier, entry in enumerate(_as_list(order, f"orders[{index}]", expected)):
            tied = entry if isinstance(entry, Set) else [entry]
            named = [(items.row(member, "orders", index), member) for member in tied]
            for row, member in sorted(named, key=lambda pair: pair[0]):
                if row in seen:
                    raise ValueError(f"orders[{index}] has the entry {member!r} twice")
                seen.add(row)
                placed.append((row, index, tier))
    rows, list_id, tiers = np.array(placed, dtype=np.int64).reshape(-1, 3).T
    return TieredLists.with_draws(
        rows, list_id, tiers, None, *_judges(judge, len(orders), "orders")
    )


def _pair_rows(pairs: Any, items: Items) -> Indices:
    if (table := items.table_of_rows(pairs)) is not None and table.shape[1] == 2:
        return table
    rows = []
    for index, pair in enumerate(_as_list(pairs, "pairs", "a list of pairs")):
        members = _as_list(pair, f"pairs[{index}]", "a pair (larger, smaller)")
        if len(members) != 2:
            raise ValueError(f"pairs[{index}] is {pair!r}, but must be a pair (larger, smaller)")
        rows.append([items.row(member, "pairs", index) for member in members])
        if rows[-1][0] == rows[-1][1]:
            raise ValueError(f"pairs[{index}] compares the entry {members[0]!r} with itself")
    return np.array(rows, dtype=np.int64).reshape(-1, 2)


def _draws(draw: Any, n_pairs: int) -> NDArray[np.bool_]:
    if draw is None:
        return np.zeros(n_pairs, dtype=bool)
    mask = checks.numbers(draw, "draw")
    checks.same_length("draw", len(mask), "pairs", n_pairs)
    if (wrong := np.flatnonzero((mask != 0) & (mask != 1))).size:
        raise ValueError(f"draw has {mask[wrong[0]]} at row {wrong[0]}, but must be True or False")
    return mask == 1


def read_pairs(pairs: Any, items: Items, weight: Any, judge: Any, draw: Any) -> TieredLists:
    rows = _pair_rows(pairs, items)
    if weight is None or isinstance(weight, Real):
        weight = np.full(len(rows), 1.0 if weight is None else weight)
    weight = checks.reals(weight, "weight")
    checks.same_length("weight", len(weight), "pairs", len(rows))
    if (negative := np.flatnonzero(weight < 0)).size:
        raise ValueError(f"weight is negative at row {negative[0]}: {weight[negative[0]]}")
    kept = np.flatnonzero(weight)
    tier = np.outer(~_draws(draw, len(rows))[kept], [0, 1]).ravel()
    judges = _judges(judge, len(rows), "pairs")
    return TieredLists.with_draws(rows[kept].ravel(), np.repeat(kept, 2), tier, weight, *judges)
