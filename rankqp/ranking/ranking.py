"""Ranking: what is known about the order of a table's rows."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rankqp.inputs import checks, frames
from rankqp.inputs.checks import Floats, Indices
from rankqp.inputs.ids import picked_rows
from rankqp.ranking.entries import Items, read_orders, read_pairs
from rankqp.ranking.scored import read_scored
from rankqp.ranking.sources import LONE_SOURCE, Sources
from rankqp.ranking.tiers import TieredLists


class Ranking:
    """An immutable statement that some rows of a table have a larger target than others.

    It is aligned with the rows of X and sliced like them, so scikit-learn's splitters keep it
    right. Make one with `combine`, or with a method whose name starts with `from_`.
    """

    __slots__ = ("_sources",)
    _sources: Sources

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError(
            "use Ranking.from_scores, from_estimates, from_ranks, from_orders, from_pairs "
            "or combine"
        )

    @classmethod
    def from_scores(
        cls, scores: ArrayLike, *, group: ArrayLike | None = None, reverse: bool = False
    ) -> Ranking:
        """One score per row: a larger score means a larger target, or with `reverse` a smaller.

        Only the order counts. Equal scores tie, NaN leaves a row unranked, and rows are compared
        only within their `group`.
        """
        return ranking_of(read_scored(scores, "scores", group, checks.flag(reverse, "reverse")))

    @classmethod
    def from_estimates(
        cls, values: ArrayLike, *, group: ArrayLike | None = None, reverse: bool = False
    ) -> Ranking:
        """As `from_scores`, and `RankPriorRegressor` may also use the values' spacing.

        They are finite or NaN. Their unit and offset do not matter.
        """
        reverse = checks.flag(reverse, "reverse")
        return ranking_of(read_scored(values, "values", group, reverse, is_estimate=True))

    @classmethod
    def from_ranks(cls, ranks: ArrayLike, *, group: ArrayLike | None = None) -> Ranking:
        """One rank per row, with rank 1 for the largest target. Otherwise as `from_scores`."""
        return ranking_of(replace(read_scored(ranks, "ranks", group, reverse=True), readings={}))

    @classmethod
    def from_orders(cls, orders: Any, items: Any, *, judge: Any = None) -> Ranking:
        """A list of orders, each largest first. They may overlap, and a set is a tie.

        `items` is the number of rows if the entries are row numbers, or else the rows' ids.
        `judge` has an id for each order, so that `RankPriorRegressor` can weigh the judges. For
        it, an order that is one set is a draw.
        """
        frames.same_row_order(orders=orders, judge=judge)
        table = Items(items)
        return ranking_of(table.ranked_by(read_orders(orders, table, judge)))

    @classmethod
    def from_pairs(
        cls,
        pairs: Any,
        items: Any,
        *,
        weight: ArrayLike | None = None,
        judge: Any = None,
        draw: ArrayLike | None = None,
    ) -> Ranking:
        """Pairs (larger, smaller), which may repeat or contradict each other.

        `items` and `judge` are as in `from_orders`. A pair of weight 0 is left out. `draw` is a
        mask of the pairs that were judged level, which only `RankPriorRegressor` uses.
        """
        frames.same_row_order(pairs=pairs, weight=weight, judge=judge, draw=draw)
        table = Items(items)
        return ranking_of(table.ranked_by(read_pairs(pairs, table, weight, judge, draw)))

    @classmethod
    def combine(cls, /, **sources: Ranking | ArrayLike) -> Ranking:
        """Named rankings of the same rows. The parts of a nested one are named "outer.inner"."""
        if not sources:
            raise ValueError("combine needs at least one source, as in combine(docking=scores)")
        frames.same_row_order(**sources)
        parts = {name: as_ranking(source, name)._sources for name, source in sources.items()}
        return ranking_of(Sources.combined(parts))

    @property
    def __row_names__(self) -> Any:
        """The protocol by which `inputs.frames` compares the orders of arguments' rows."""
        return self._sources.row_names

    @property
    def __item_index__(self) -> Any:
        """The same, for the index that the ids came with."""
        return self._sources.item_index

    def __len__(self) -> int:
        return self._sources.n_rows

    @property
    def shape(self) -> tuple[int]:
        """(number of rows,)."""
        return (self._sources.n_rows,)

    @property
    def n_pairs(self) -> int:
        """The exact number of ordered pairs, counted without listing them."""
        return sum(int(lists.n_below.sum()) for lists in self._sources.lists.values())

    def __getitem__(self, rows: Any) -> Ranking:
        """The ranking among some rows (a slice, a mask or an index array), renumbered."""
        if isinstance(rows, tuple) and len(rows) == 2 and rows[1] is Ellipsis:
            rows = rows[0]
        if not isinstance(rows, slice):
            if isinstance(rows, tuple) or np.ndim(rows) != 1:
                raise TypeError(f"index a Ranking by a slice, a mask or an array, not by {rows!r}")
            rows = picked_rows(rows, "the index") if len(rows) else np.zeros(0, np.int64)
        return ranking_of(self._sources.among(rows))

    def pairs(self, weighting: str = "uniform") -> tuple[Indices, Indices, Floats]:
        """(upper rows, lower rows, weights) of every pair: list by list, from the top down."""
        lists = self._sources.compiled(weighting)
        checks.within_memory(
            24 * lists.n_pairs,
            f"listing {lists.n_pairs:,} pairs",
            "solve and pairwise_loss use all the pairs without listing them.",
        )
        return lists.pairs()

    def __reduce__(self) -> tuple[Any, ...]:
        return ranking_of, (self._sources,)

    def __repr__(self) -> str:
        sources = "; ".join(
            ("" if name == LONE_SOURCE else f"{name}: ") + _describe(lists)
            for name, lists in self._sources.lists.items()
        )
        return f"<Ranking of {_counted(self._sources.n_rows, 'row')}; {sources}>"


def as_ranking(ranking: Ranking | ArrayLike, name: str = "ranking") -> Ranking:
    """A plain array stands for `Ranking.from_scores`."""
    if isinstance(ranking, Ranking):
        return ranking
    if isinstance(ranking, dict) or len(frames.column_names(ranking)) > 1:
        raise ValueError(
            f"{name} must be one score for each row. Give several sources as "
            "Ranking.combine(first=scores, second=other_scores)"
        )
    return ranking_of(read_scored(ranking, name, None, reverse=False))


def aligned_sources(ranking: Ranking | ArrayLike | None, n_rows: int, table: str) -> Sources:
    """What ranks a table's rows. None is the ranking with no pairs."""
    ranking = Ranking.from_orders([], n_rows) if ranking is None else as_ranking(ranking)
    checks.same_length("ranking", len(ranking), table, n_rows)
    return ranking._sources


def sources_of(ranking: Ranking) -> Sources:
    return ranking._sources


def ranking_of(sources: Sources) -> Ranking:
    ranking = object.__new__(Ranking)
    ranking._sources = sources
    return ranking


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _describe(lists: TieredLists) -> str:
    n_pairs, ranked = int(lists.n_below.sum()), _counted(len(np.unique(lists.rows)), "row")
    draws = f", and {_counted(len(lists.draws.sizes), 'draw')}" if lists.draws else ""
    if lists.pair_weight is not None:
        return f"{_counted(n_pairs, 'loose pair')} among {ranked}{draws}"
    listed = _counted(len(lists.sizes), "list")
    return f"{_counted(n_pairs, 'pair')} among {ranked} in {listed}{draws}"
