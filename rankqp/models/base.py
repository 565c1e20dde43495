"""What every fitted model has: checked arrays, a record of its fit, and `save`."""

import json
import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cache, partial
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from rankqp._core.scan import first_out_of_range
from rankqp.inputs.checks import Floats
from rankqp.models import archive

ModelT = TypeVar("ModelT", bound="Model")

LARGEST = sys.float_info.max
RECORDS = ("provenance", "metadata")  # the fields that a file holds as JSON
SOURCE_DTYPES: dict[type, str] = {float: "fiub", int: "iub", bool: "b", str: "U"}


class Layout(NamedTuple):
    axes: tuple[str, ...]
    dtype: type
    allow_nan: bool

    def checked(self, given: Any, name: str, lengths: dict[str, int]) -> NDArray[Any]:
        """A read-only copy. `lengths` remembers the axes that have been seen."""
        given = np.asarray(given)
        if given.size and given.dtype.kind not in SOURCE_DTYPES[self.dtype]:
            raise ValueError(f"{name} holds {given.dtype}, not {self.dtype.__name__}")
        value = given.astype(np.int64 if self.dtype is int else self.dtype, order="C")
        expected = tuple(map(lengths.setdefault, self.axes, value.shape))
        if value.ndim != len(self.axes) or value.shape != expected:
            raise ValueError(f"{name} has the shape {value.shape}, not {self.axes}")
        if self.dtype is float and first_out_of_range(value.ravel(), LARGEST, self.allow_nan) >= 0:
            raise ValueError(f"{name} is not finite")
        value.setflags(write=False)
        return value


def array(*axes: str, dtype: type = float, allow_nan: bool = False) -> Any:
    """Declares a model's field, of float, int, bool or str. Axes of one name have one length."""
    return field(metadata={"layout": Layout(axes, dtype, allow_nan)}, repr=False)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Model(ABC):
    """A subclass's fields, declared with `array`, are its file format.

    Attributes:
        provenance: The release, the settings, the counts of rows and labels, and the outcome.
        metadata: What the user gave to `save`.
    """

    kind: ClassVar[str]

    feature_names: NDArray[np.str_] = array("names", dtype=str)  # empty unless fitted on a frame
    provenance: Mapping[str, Any] = field(default_factory=dict)
    metadata: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """Take a private copy of each array. The compiled code trusts the shapes checked here."""
        lengths: dict[str, int] = {}
        for name, layout in _layouts(type(self)).items():
            object.__setattr__(self, name, layout.checked(getattr(self, name), name, lengths))
        if lengths["names"] not in (0, self.n_features_in_):
            raise ValueError(f"{lengths['names']} names do not fit {self.n_features_in_} features")

    @classmethod
    def from_members(cls: type[ModelT], members: dict[str, Any]) -> ModelT:
        """From the arrays in a file."""
        for name in RECORDS:
            members[name] = _mapping(json.loads(str(members.get(name, ""))), name)
        return cls(**members)

    @property
    @abstractmethod
    def n_features_in_(self) -> int:
        """The number of columns that `predict` expects."""

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """Their names. As in scikit-learn, only a model that was fitted on a frame has this."""
        if not len(self.feature_names):
            raise AttributeError("feature_names_in_ exists only after a fit to a frame")
        return self.feature_names.astype(object)

    @abstractmethod
    def predict(self, X: Any) -> Floats:
        """One prediction for each row of X."""

    def save(self, path: archive.File, *, metadata: Mapping[str, Any] | None = None) -> None:
        """Write the model to a binary file object, or atomically to a path, for `rankqp.load`.

        `metadata` is a mapping that JSON can hold. None keeps what the model has.
        """
        members = self.to_members() | ({} if metadata is None else {"metadata": metadata})
        members |= {name: _as_json(_mapping(members[name], name), name) for name in RECORDS}
        archive.write(path, self.kind, members)

    def to_members(self) -> dict[str, Any]:
        """The arrays and the records, by their names in a file."""
        return self._fields()

    def _fields(self) -> dict[str, Any]:
        return {declared.name: getattr(self, declared.name) for declared in fields(self)}

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), **self._fields()), ()

    def __repr__(self) -> str:
        return f"<rankqp {self.kind} model of {self.n_features_in_} features>"


@cache
def _layouts(model: Any) -> dict[str, Layout]:
    return {each.name: each.metadata["layout"] for each in fields(model) if each.metadata}


def _mapping(record: Any, name: str) -> Mapping[str, Any]:
    if not isinstance(record, Mapping):
        raise TypeError(f"{name} must be a mapping, not a {type(record).__name__}")
    return record


def _as_json(record: Mapping[str, Any], name: str) -> str:
    try:
        return json.dumps(record, default=_plain, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} must hold only what JSON can: {error}") from None


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, np.generic | np.ndarray) and value.dtype.kind in "fiubU":
        return (value.astype(float) if value.dtype.kind == "f" else value).tolist()
    raise TypeError(f"{value!r} is a {type(value).__name__}")
