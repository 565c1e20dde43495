"""The arrays of the kind "posterior", whose meaning docs/reference.md gives.

The names and axes here are the file format. The classes are only how this release holds them.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from rankqp.gp.component import Component
from rankqp.gp.curves import Curve
from rankqp.gp.predictor import Predictor
from rankqp.gp.process.kernel import Kernel
from rankqp.gp.process.points import Points
from rankqp.gp.process.regression import Basis
from rankqp.gp.process.scaling import Scaling, Warps
from rankqp.gp.sources.pooling import Pool
from rankqp.gp.sources.scores import Scale
from rankqp.gp.sources.trend import Trend
from rankqp.models.base import Layout


class Group(NamedTuple):
    """Members in the order of the class's fields. An array is given by its axes, after "int" if
    it is of integers. An axis in capitals has one length in the whole file."""

    build: Callable[..., Any]
    members: dict[str, Any]


def _csr(data: Any, indices: Any, indptr: Any, shape: Any) -> Any:
    matrix = csr_array((data, indices, indptr), shape=tuple(shape), copy=True)
    matrix.check_format()  # the compiled products trust the indices
    return matrix


SPARSE = Group(_csr, {"data": "n", "indices": "int n", "indptr": "int m", "shape": "int TWO"})
CURVE = Group(Curve, {"x": "n", "y": "n"})
KERNEL = Group(Kernel, {"weights": "COLUMNS", "line": "THREE", "smooth": "", "tanimoto": ""})
CENTRES = Group(Points, {"numbers": "n NUMBERS", "flags": SPARSE, "levels": SPARSE})
SCALING = Group(
    Scaling,
    {
        "column": "int NUMBERS",
        "warp": Group(Warps, dict.fromkeys(["anchor", "width", "shift", "factor"], "NUMBERS")),
        "limit": "NUMBERS",
        "extent": "TWO NUMBERS",
        "reach": "",
        "flag_unit": "n",
        "n_levels": "int m",
        "gap_column": "int k",
    },
)
SOURCE = Group(Scale, {"sign": "", "score": "n", "value": "n", "precision": "n", "is_estimate": ""})
TREND = {"kernel": KERNEL, "centres": CENTRES, "coef": "n"}
TREND |= dict.fromkeys(["offset", "residual", "error", "leverage"], "")
COMPONENT = Group(
    Component,
    {
        "pool": Group(Pool, {"weights": "SOURCES", "factor": "", "slight": ""}),
        "trend": Group(Trend, TREND),
        "calibration": CURVE,
        "steps": "k",
        "basis": Group(Basis, {"kernel": KERNEL, "centres": CENTRES, "whitening": "n n"}),
        "coef": "n",
        "factor": "n n",
        "remainder": "TWO",
        "noise": "TWO",
        "inverse_link": CURVE,
        **dict.fromkeys(["extrapolation", "remoteness", "dof", "revealed"], ""),
        "nodes": "m",
    },
)


def to_arrays(predictor: Predictor) -> dict[str, Any]:
    scaling, scales, weights, components, limits, error, room = predictor
    parts = [("weights", "", weights), ("limits", "", limits), ("scaling", SCALING, scaling)]
    parts += [("error", "", error), ("room", "", room)]
    parts += [(f"source{k}", SOURCE, scale) for k, scale in scales.items()]
    parts += [(f"component{k}", COMPONENT, each) for k, each in enumerate(components)]
    return {name: value for part in parts for name, value in _flattened(*part)}


def from_arrays(arrays: dict[str, Any], scaled_sources: list[int], n_sources: int) -> Predictor:
    """Arrays that are missing, or of the wrong shape, raise a ValueError."""
    lengths = {"TWO": 2, "THREE": 3, "SOURCES": n_sources}

    def built(name: str, spec: Any, owner: str = "") -> Any:
        if isinstance(spec, Group):
            return spec.build(*(built(f"{name}.{k}", v, name) for k, v in spec.members.items()))
        if name not in arrays:
            raise ValueError(f"{name} is missing")
        axes = tuple(a if a.isupper() else f"{owner}.{a}" for a in spec.split() if a != "int")
        layout = Layout(axes, int if "int" in spec else float, False)
        return layout.checked(arrays[name], name, lengths)[()]

    scales = {k: built(f"source{k}", SOURCE) for k in scaled_sources}
    weights = built("weights", "n")
    components = tuple(built(f"component{k}", COMPONENT) for k in range(len(weights)))
    rest = built("limits", "TWO"), built("error", ""), built("room", "")
    return Predictor(built("scaling", SCALING), scales, weights, components, *rest)


def _flattened(name: str, spec: Any, value: Any) -> Iterator[tuple[str, Any]]:
    if not isinstance(spec, Group):
        yield name, np.array(value, np.int64 if "int" in spec else float, order="C")
        return
    values = [getattr(value, each) for each in spec.members] if spec is SPARSE else value
    for (member, inner), each in zip(spec.members.items(), values, strict=True):
        yield from _flattened(f"{name}.{member}", inner, each)
