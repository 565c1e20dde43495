"""What every fitted model has: checked arrays, the features that it expects, and `save`."""

import os
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rankqp.inputs import checks
from rankqp.inputs.checks import Floats
from rankqp.inputs.frames import column_names, same_names
from rankqp.models import archive


def array(*axes: str, text: bool = False) -> Any:
    """Declares a model's field. Axes with the same name have the same length."""
    return field(metadata={"axes": axes, "text": text}, repr=False)


@dataclass(frozen=True, eq=False, kw_only=True)
class Model(ABC):
    """A subclass's fields are its file format. It sees a row x as z = (x − shift) · factor."""

    kind: ClassVar[str]

    feature_names: NDArray[np.str_] = array("names", text=True)  # empty unless fitted on a frame
    shift: Floats = array("features")
    factor: Floats = array("features")

    def __post_init__(self) -> None:
        """Take a private copy of each field. The compiled code trusts the shapes checked here."""
        lengths: dict[str, int] = {}
        for declared in fields(self):
            axes, text = declared.metadata["axes"], declared.metadata["text"]
            value = np.array(getattr(self, declared.name), str if text else float, order="C")
            if value.ndim != len(axes) or any(
                lengths.setdefault(axis, n) != n for axis, n in zip(axes, value.shape, strict=True)
            ):
                raise ValueError(f"{declared.name} has the shape {value.shape}, not {axes}")
            if not (text or np.isfinite(value).all()):
                raise ValueError(f"{declared.name} is not finite")
            value.flags.writeable = False
            object.__setattr__(self, declared.name, value)
        if lengths["names"] not in (0, lengths["features"]):
            raise ValueError(f"{lengths['names']} names do not fit {lengths['features']} features")

    def _arrays(self) -> dict[str, Any]:
        return {declared.name: getattr(self, declared.name) for declared in fields(self)}

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), **self._arrays()), ()

    def __repr__(self) -> str:
        return f"<rankqp {self.kind} model of {len(self.shift)} features>"

    @abstractmethod
    def predict(self, X: ArrayLike) -> Floats:
        """One prediction for each row of X."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, atomically, to one file that `rankqp.load` opens."""
        archive.write(path, self.kind, self._arrays())

    def _rows(self, X: ArrayLike) -> Floats:
        """X as a clean array, if it has the features that the model was fitted on."""
        if len(self.feature_names):
            same_names(column_names(X), "X", self.feature_names.tolist())
        X = checks.reals(X, "X", 2)
        if X.shape[1] != len(self.shift):
            raise ValueError(
                f"X has {X.shape[1]} features, but rankqp is expecting {len(self.shift)} features "
                "as input, as in fit"
            )
        return X
