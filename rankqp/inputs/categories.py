"""A category's levels, and the signs that its text was meant as something else."""

import re
from collections import Counter
from collections.abc import Collection

from rankqp.caller import warn_caller
from rankqp.exceptions import DistinctTextWarning, NumbersAsTextWarning, UnknownCategoryWarning
from rankqp.inputs.cells import Mask, reads_as_number
from rankqp.inputs.series import Column

DISTINCT_SHARE = 0.9  # of the cells, from which text is taken for ids
MANY_CELLS = 10
MANY_NUMBERS = 5  # distinct ones, which are worth a warning among any other text
QUANTITY = re.compile(
    r"""\s*(
      [<>~=≤≥(+−\s-]* ([$€£¥₹]|[A-Z]{3}\s)? [\s-]*                  # a sign or a currency,
      \.?\d[\d.,'\s]* ([eE][+-]?\d+)?                               # digits with separators,
      ([%‰$€£¥₹)gkms] | (?!st|nd|rd|th)[a-zµμ°][^\W\d][\w/]* | (?<=\s)\D{1,6})?  # and a unit
    | \d{1,4} [-/.\s] (\d\d?|[A-Za-z]{3}) [-/.\s] \d{1,4} ([T\s].*)?  # a date
    | \d{4}-\d\d | \d\d?:\d\d.*                                     # a month, or a time
    )\s*""",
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
    elif len(found) >= (2 if is_most or _has_floats(column) else MANY_NUMBERS):
        text = [name for name in counts if not reads_as_number(name)]
        shown = f"{found[0]!r}" if is_most else f"{found[0]!r} beside {text[0]!r}"
        warn_caller(
            f"{title} is read as a category, but has cells that look like numbers or dates, such "
            f"as {shown}. {remedy}.",
            NumbersAsTextWarning,
        )


def _has_floats(column: Column) -> bool:
    return any(isinstance(cell, float) and cell == cell for cell in column.cells)


def warn_of_unknown(column: Column, names: list[str | None], known: Collection[str | None]) -> bool:
    """If most of many cells were not seen at fit, or if any is a known one spelt another way."""
    counts = Counter(name for name in names if name is not None)
    unknown = [name for name in counts if name not in known]
    spellings = {_plain(level): level for level in known if level is not None}
    respelt = [name for name in unknown if _plain(name) in spellings]
    n_unknown = sum(map(counts.__getitem__, unknown))
    if not (respelt or (n_unknown >= MANY_CELLS and 2 * n_unknown > counts.total())):
        return False
    name = (respelt or unknown)[0]
    level = spellings.get(_plain(name), next(iter(known)))
    warn_caller(
        f"{column.origin.argument}'s column {column.origin.columns[0]!r} has values that the fit "
        f"did not see in {n_unknown:,} of {len(names):,} rows, such as {name!r} where it saw "
        f"{level!r}. Those rows are predicted as a new category. If they are not new, write them "
        "as they were in fit.",
        UnknownCategoryWarning,
    )
    return True


def _plain(name: str) -> str | float:
    return float(name) if reads_as_number(name) else name.strip().casefold()
