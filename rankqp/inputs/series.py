"""One column, whichever library holds it."""

import datetime
import sys
from contextlib import suppress
from decimal import Decimal
from numbers import Number
from typing import Any, Literal, NamedTuple, NoReturn, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rankqp.inputs.cells import Floats, Origin, category_name, is_missing, reads_as_number

Kind: TypeAlias = Literal["number", "date", "duration", "category"]

TEXT = (str, bytes)
PLAIN_NUMBERS = {float, int, bool, type(None)}
CELL_TYPES: dict[Kind, tuple[type, ...]] = {
    "date": (datetime.date, np.datetime64),
    "duration": (datetime.timedelta, datetime.time, np.timedelta64),
}
DTYPE_KINDS: dict[str, Kind] = {
    "M": "date",
    "m": "duration",
    "f": "number",
    "i": "number",
    "u": "number",
    "b": "number",
}


class Column(NamedTuple):
    """Cells as NumPy's numbers or times where their dtype allows, and otherwise as objects."""

    cells: NDArray[Any]
    origin: Origin
    is_categorical: bool = False  # by its dtype

    @classmethod
    def of(cls, series: Any, origin: Origin) -> "Column":
        """From a narwhals series."""
        import narwhals.stable.v2 as nw

        dtype = series.dtype
        if dtype.is_numeric() or dtype == nw.Boolean:
            is_exotic = dtype in (nw.Decimal, nw.Int128, nw.UInt128)
            needs_cast = is_exotic or (dtype == nw.Boolean and series.null_count())
            return cls((series.cast(nw.Float64) if needs_cast else series).to_numpy(), origin)
        if dtype in (nw.Date, nw.Datetime, nw.Duration):
            return cls(series.to_numpy(), origin)
        native = series.to_native()
        if getattr(getattr(native, "type", None), "extension_name", "") == "pandas.period":
            return cls(native.to_pandas().to_numpy(object), origin)  # Arrow would give its ordinal
        cells = np.fromiter(series.to_list(), object, len(series))
        return cls(cells, origin, dtype in (nw.Categorical, nw.Enum))

    def kind(self) -> Kind:
        """What the cells hold. A column of objects that are all missing is a category."""
        if self.cells.dtype != object:
            return DTYPE_KINDS[self.cells.dtype.kind]
        types = {type(cell) for cell in self.cells if not is_missing(cell)}
        if not types or any(issubclass(each, TEXT) for each in types):
            return "category"
        if (kinds := set(map(_kind_of, types))) in ({"date"}, {"duration"}):
            return kinds.pop()
        are_numbers = all(issubclass(each, Number | Decimal | np.bool_) for each in types)
        return "category" if self.is_categorical and not are_numbers else "number"

    def names(self) -> list[str | None]:
        """Each cell as a category."""
        return list(map(category_name, self.cells.tolist()))

    def has_text(self) -> bool:
        types = set(map(type, self.cells)) if self.cells.dtype == object else ()
        return any(issubclass(each, TEXT) for each in types)

    def floats(self, kind: Kind = "number") -> Floats:
        """NaN for a gap. A duration is in seconds, and a date in seconds since 1970 in UTC."""
        if self.cells.dtype == object:
            return self._converted(kind)
        if self.kind() == kind:
            return np.asarray(self.cells, float) if kind == "number" else _seconds(self.cells)
        if (present := np.flatnonzero(self.cells == self.cells)).size:
            raise ValueError(self._must_hold(kind, present[0], f"is a {self.kind()}"))
        return np.full(len(self.cells), np.nan)

    def refuse_text(self, advice: str = "") -> NoReturn:
        """Blame the cell, such as "n.d.", that made a reader of CSV files take them all as text.

        Text that is all digits is refused too: it may be an id as well as a quantity.
        """
        text = [row for row, cell in enumerate(self.cells) if isinstance(cell, TEXT)]
        row = next((row for row in text if not reads_as_number(self.cells[row])), text[0])
        if self.origin.argument == "y":
            advice = (
                ". For a bound such as '>10', put 10 in y and '>' in the relation argument of "
                "RankPriorRegressor.fit. An unmeasured row is NaN"
            )
        raise ValueError(self._must_hold("number", row, "is text") + advice)

    def _must_hold(self, kind: Kind, row: int, fault: str) -> str:
        cell = self.cells[row]
        shown = repr(cell) if isinstance(cell, TEXT) else str(cell)
        where = self.origin.position(row)
        return f"{self.origin.argument} must hold {kind}s; at {where}: {shown} {fault}"

    def _converted(self, kind: Kind) -> Floats:
        if kind == "number":
            if set(map(type, self.cells)) <= PLAIN_NUMBERS:
                with suppress(OverflowError):  # the loop below finds the cell
                    return self.cells.astype(float)
            if self.has_text():
                self.refuse_text()
        converted = np.full(len(self.cells), np.nan)
        for row, cell in enumerate(self.cells):
            if is_missing(cell):
                continue
            if (held := _kind_of(type(cell))) != kind:
                fault = "is text" if isinstance(cell, TEXT) else f"is a {held}"
                raise ValueError(self._must_hold(kind, row, fault))
            try:
                converted[row] = float(cell) if kind == "number" else _seconds(_numpy_time(cell))
            except (TypeError, ValueError, OverflowError) as error:
                if isinstance(cell, list | tuple | np.ndarray):
                    raise ValueError(
                        f"{self.origin.argument} has a list at {self.origin.position(row)}. Spread "
                        "it into columns, one for each element"
                    ) from None
                category = TypeError if isinstance(error, TypeError) else ValueError
                raise category(self._must_hold(kind, row, f"is not one ({error})")) from None
        return converted


def as_series(values: Any) -> Any:
    """A pandas, polars or Arrow column as a narwhals series. Anything else gives None."""
    if isinstance(values, np.ndarray | list | tuple):
        return None
    import narwhals.stable.v2 as nw

    pandas, arrow = sys.modules.get("pandas"), sys.modules.get("pyarrow")
    if pandas and isinstance(values, pandas.Index | pandas.api.extensions.ExtensionArray):
        values = pandas.Series(values.to_numpy() if values.dtype == object else values)
    if arrow and isinstance(values, arrow.Array):
        values = arrow.chunked_array([values])
    series = nw.from_native(values, series_only=True, pass_through=True)
    return series if isinstance(series, nw.Series) and series.dtype != nw.Array else None


def _kind_of(cell_type: type) -> Kind:
    if cell_type is getattr(sys.modules.get("pandas"), "Period", None):
        return "date"
    return next((k for k, types in CELL_TYPES.items() if issubclass(cell_type, types)), "number")


def _numpy_time(cell: Any) -> Any:
    if hasattr(cell, "start_time"):  # a period
        cell = cell.start_time
    if isinstance(cell, datetime.time):
        cell = datetime.datetime.combine(datetime.date.min, cell, None) - datetime.datetime.min
    if isinstance(cell, datetime.datetime) and cell.tzinfo is not None:
        cell = cell.astimezone(datetime.timezone.utc).replace(tzinfo=None)
    return np.datetime64(cell) if isinstance(cell, CELL_TYPES["date"]) else np.timedelta64(cell)


def _seconds(times: Any) -> Any:
    """Whole seconds and the rest are converted apart, so that every unit rounds alike."""
    second = np.timedelta64(1, "s")
    elapsed = times - np.datetime64(0, "s") if times.dtype.kind == "M" else times
    whole = elapsed.astype("timedelta64[s]")
    return whole / second + (elapsed - whole) / second
