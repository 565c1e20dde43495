"""A category's levels, and the signs that its text was meant as something else."""

import re
from collections import Counter
from collections.abc import Collection
from functools import cached_property
from numbers import Real

from rankqp.caller import warn_caller
from rankqp.exceptions import DistinctTextWarning, NumbersAsTextWarning, UnknownCategoryWarning
from rankqp.inputs.cells import Mask, Origin, is_missing, reads_as_number
from rankqp.inputs.series import Column

DISTINCT_SHARE = 0.9  # of the cells, from which text is taken for ids
MANY_CELLS = 10
MANY_NUMBERS = 5  # distinct ones, which are worth a warning among any other text
GAP_SPELLINGS = {"", "na", "n/a", "nan", "none", "null"}  # which readers of CSV files make gaps
MONTH = (
    "(?i:jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    "|oct(ober)?|(nov|dec)(ember)?)"
)
QUANTITY = re.compile(
    r"""\s*(
      [<>~=≤≥(+−\s-]* ([A-Z]{0,3}[$€£¥₹]|[A-Z]{3}\s)? [\s-]*        # a sign or a currency,
      \.?\d[\d.,'\s]* ([eE][+-]?\d+)?                               # digits with separators,
      ( [%‰°$€£¥₹)ghkmsKLMVW] | [KMGT]i?B | (?<=\s)\D{1,6}          # and a unit or an error
      | (?!st|nd|rd|th)[a-zµμ°][^\W\d][\w/]* | (±|\+/-).* )?
    | [A-Z]{0,3}[$€£¥₹] \d[\d.,]* \w+                               # $2B
    | \d{1,4} [-/.\s] (\d\d?|[A-Za-z]{3}|MONTH) [-/.\s] \d{1,4} ([T\s].*)?  # a date
    | MONTH [-/.\s]+ \d{1,4} (,?\s.*)?                              # Mar 1, 2024
    | \d{4} ([-/]\d\d | -?[QW]\d\d?) | (\d\d/ | Q\d[-\s]) \d{4}     # a period
    | (\d+\sdays?,?\s)? \d\d?:\d\d.*                                # a time
    )\s*""".replace("MONTH", MONTH),
    re.VERBOSE,
)


def levels_of(column: Column, used: Mask) -> tuple[str | None, ...]:
    """A category's names in order, then None if it has a gap. Plain text must be fit to be one."""
    counts = Counter(column._replace(cells=column.cells[used]).names())
    names = sorted(name for name in counts if name is not None)
    if not column.is_categorical:
        _check_text(column, {name: counts[name] for name in names})
    return (*names, None) if counts[None] else tuple(names)


def _check_text(column: Column, counts: dict[str, int]) -> None:
    n_cells, title = sum(counts.values()), f"X's column {column.origin.columns[0]!r}"
    remedy = (
        "If they are quantities, convert them, with NaN for a gap. A categorical dtype of strings "
        "marks them as a category"
    )
    if 2 * sum(n for name, n in counts.items() if reads_as_number(name)) > n_cells:
        column.refuse_text(f". Most of the column reads as numbers. {remedy}")
    found = [name for name in counts if reads_as_number(name) or QUANTITY.fullmatch(name)]
    is_most = 2 * sum(map(counts.__getitem__, found)) > n_cells
    if n_cells >= MANY_CELLS and len(counts) >= DISTINCT_SHARE * n_cells:
        warn_caller(
            f"{title} has {len(counts):,} distinct values in {n_cells:,} cells of text, such as "
            f"{next(iter(counts))!r}, so as a category it says almost nothing. If it is an id, "
            "drop it. If it holds numbers, dates or molecules, convert it.",
            DistinctTextWarning,
        )
    elif len(found) >= (2 if is_most or _has_numbers(column) else MANY_NUMBERS):
        shown = repr(found[0]) + ("" if is_most else f" beside {min(counts.keys() - found)!r}")
        warn_caller(
            f"{title} is read as a category, but has cells that look like numbers or dates, such "
            f"as {shown}. {remedy}.",
            NumbersAsTextWarning,
        )


def _has_numbers(column: Column) -> bool:
    return any(isinstance(cell, Real) and not is_missing(cell) for cell in column.cells)


class UnknownTally:
    """Of a column's new cells that the fit did not see, over all the blocks of a table."""

    def __init__(self, known: Collection[str | None]) -> None:
        self.known, self.n_unknown = known, 0
        self.example: tuple[str | None, str | None] | None = None  # a new name, and a known one
        self.is_respelt = False

    @cached_property
    def _spellings(self) -> dict[str | float, str | None]:
        return {_plain(level): level for level in self.known}

    def add(self, names: list[str | None]) -> None:
        for name, count in Counter(names).items():
            if name in self.known:
                continue
            self.n_unknown += count
            self.example = self.example or (name, next(iter(self.known)))
            if not self.is_respelt and _plain(name) in self._spellings:
                self.is_respelt, self.example = True, (name, self._spellings[_plain(name)])

    def warn(self, origin: Origin, n_rows: int) -> None:
        """If they are most of many cells, or if any is a known one spelt another way."""
        if self.example and (self.is_respelt or self.n_unknown >= max(MANY_CELLS, n_rows // 2 + 1)):
            name, level = ("a gap" if each is None else repr(each) for each in self.example)
            warn_caller(
                f"{origin.argument}'s column {origin.columns[0]!r} has values that the fit did not "
                f"see in {self.n_unknown:,} of {n_rows:,} rows, such as {name} where it saw "
                f"{level}. Those rows are predicted as a new category. If they are not new, write "
                "them as they were in fit.",
                UnknownCategoryWarning,
            )


def _plain(name: str | None) -> str | float:
    text = (name or "").strip().casefold()
    return float(text) if reads_as_number(text) else "" if text in GAP_SPELLINGS else text
