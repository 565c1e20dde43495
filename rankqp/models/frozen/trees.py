"""Reads a `Predictor` from JSON and two flat arrays. Only the types listed here are ever built.

Their names and fields are part of the file format.
"""

import json
import math
from typing import Any

from scipy.sparse import csr_array

from rankqp.inputs.checks import Floats, Indices
from rankqp.models.frozen.component import Component, Discrepancy, Rows, Trend
from rankqp.models.frozen.curves import Curve
from rankqp.models.frozen.kernels import (
    Cauchy,
    InputScaling,
    Kernel,
    MainEffects,
    Points,
    Replicates,
)
from rankqp.models.frozen.predictor import Member, Predictor
from rankqp.models.frozen.scores import Pool, Scale

PARTS = (
    Cauchy, Component, Curve, Discrepancy, InputScaling, Kernel, MainEffects, Member, Points, Pool,
    Predictor, Replicates, Rows, Scale, Trend,
)  # fmt: skip
TYPES = {part.__name__: part for part in PARTS}


def unflatten(tree: str, floats: Floats, integers: Indices) -> Predictor:
    """A node of the tree is a plain value, or [its type, its contents]."""
    stores = {"floats": floats, "integers": integers}

    def value(node: Any) -> Any:
        if not isinstance(node, list):
            return node
        kind, contents = node
        if kind in stores:
            start, shape = contents
            return stores[kind][start : start + math.prod(shape)].reshape(shape)
        if kind == "csr":
            *arrays, shape = value(contents)
            matrix = csr_array(tuple(arrays), shape=shape, copy=True)
            matrix.check_format()  # SciPy's products trust the indices
            return matrix
        if kind == "tuple":
            return tuple(map(value, contents))
        named = {name: value(each) for name, each in contents.items()}
        return named if kind == "dict" else TYPES[kind](**named)

    return value(json.loads(tree))
