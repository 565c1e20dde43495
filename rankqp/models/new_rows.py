"""Reads the rows to predict, and the scores that they bring, a block at a time."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from rankqp.inputs import checks, frames
from rankqp.inputs.checks import Floats
from rankqp.inputs.columns import Cells, Columns
from rankqp.inputs.ids import columns_of
from rankqp.inputs.scores import read_scores
from rankqp.inputs.tables import open_table
from rankqp.ranking import Ranking

# For each source that can place a new row by its score: its grades, and whether it is an estimate.
Readable: TypeAlias = Mapping[str, tuple[tuple[str, ...] | None, bool]]


def blocks(
    columns: Columns, sources: Sequence[str], readable: Readable, X: Any, scores: Any
) -> Iterator[tuple[Cells, dict[str, Floats]]]:
    """Successive rows, at least one block, with their values from each source that was given.

    A value is NaN where unscored, and a grade is its place. Only an estimate must be finite.
    """
    named = _by_source(scores, sources)
    frames.same_row_order(X=X, **{f"scores[{name!r}]": each for name, each in named.items()})
    given = {name: _read(name, values, sources, readable) for name, values in named.items()}
    if X is None and not given and not columns.n_features:
        raise ValueError(
            "with X=None and no scores there is nothing to predict from. The estimates for "
            "the rows given to fit are in transduction_"
        )
    table = None if X is None else open_table(X)
    n_rows = len(next(iter(given.values()), ())) if table is None else table.n_rows
    for values in given.values():
        checks.same_length("scores", len(values), "another source" if X is None else "X", n_rows)
    start = 0
    for cells in columns.blocks(table, n_rows):
        rows = slice(start, start := start + cells.n_rows)
        yield cells, {name: values[rows] for name, values in given.items()}


def count(X: Any, scores: Any) -> int:
    """The number of rows, for arguments that `blocks` has accepted."""
    if X is not None:
        return open_table(X).n_rows
    return len(next(iter(scores.values())) if isinstance(scores, Mapping) else scores)


def row_names(X: Any, scores: Any) -> list[Any]:
    given = scores.values() if isinstance(scores, Mapping) else [scores]
    return [frames.row_names(each) for each in (X, *given)]


def _by_source(scores: Any, sources: Sequence[str]) -> Mapping[str, Any]:
    if scores is None or isinstance(scores, Mapping):
        return scores or {}
    names = frames.column_names(scores)
    if len(names) > 1 or (names and len(sources) > 1):  # a frame, which a splitter can cut
        return dict(zip(names, columns_of(scores), strict=True))
    if len(sources) != 1:
        raise ValueError(
            f"the fit had the sources {', '.join(map(repr, sources))}, so scores must map "
            "names to arrays"
            if sources
            else "scores were given, but the fit had no ranking"
        )
    return {sources[0]: scores}


def _read(name: str, values: Any, sources: Sequence[str], readable: Readable) -> Floats:
    if name not in sources:
        raise ValueError(f"scores names {name!r}, but the fit's sources are {list(sources)}")
    if name not in readable:
        raise ValueError(
            f"the source {name!r} cannot place a new row by its score: only one from "
            "from_scores or from_estimates, without groups, can"
        )
    if isinstance(values, Ranking):
        raise TypeError("scores takes the new rows' scores as an array, and not as a Ranking")
    grades, is_estimate = readable[name]
    read = read_scores(values, "scores", grades)
    return checks.reals(read, "scores", allow_nan=True) if is_estimate else read
