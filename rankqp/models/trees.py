"""A `Predictor` as JSON and two flat arrays, and back. Only the types listed here are ever built.

Their fields are part of the file format.
"""

import json
import math
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from rankqp.gp.component import Component
from rankqp.gp.curves import Curve
from rankqp.gp.discrepancy import Discrepancy
from rankqp.gp.kernels import TERMS, Kernel, Replicates
from rankqp.gp.points import InputScaling, Points
from rankqp.gp.pooling import Pool
from rankqp.gp.predictor import Member, Predictor
from rankqp.gp.scores import Scale
from rankqp.gp.trend import Rows, Trend
from rankqp.inputs.checks import Floats, Indices

PARTS = (
    Component,
    Curve,
    Discrepancy,
    InputScaling,
    Kernel,
    Member,
    Points,
    Pool,
    Predictor,
    Rows,
    Scale,
    Trend,
)
TYPES = {part.__name__: part for part in (*PARTS, *TERMS, Replicates)}


def flatten(predictor: Predictor) -> tuple[str, Floats, Indices]:
    """A node of the tree is a plain value, or [its type, its contents]."""
    stores: dict[str, list[Any]] = {"floats": [np.zeros(0)], "integers": [np.zeros(0, np.int64)]}

    def node(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            store = "floats" if value.dtype.kind == "f" else "integers"
            stores[store].append(value.ravel())
            return [store, [sum(map(len, stores[store][:-1])), value.shape]]
        if isinstance(value, csr_array):
            return ["csr", node((value.data, value.indices, value.indptr, value.shape))]
        if type(value).__name__ in TYPES:
            names = [each.name for each in fields(value)] if is_dataclass(value) else value._fields
            return [type(value).__name__, {name: node(getattr(value, name)) for name in names}]
        if isinstance(value, dict):
            return ["dict", {name: node(each) for name, each in value.items()}]
        if isinstance(value, tuple):
            return ["tuple", [node(each) for each in value]]
        return value.item() if isinstance(value, np.generic) else value

    tree = json.dumps(node(predictor), separators=(",", ":"), allow_nan=False)
    return tree, np.concatenate(stores["floats"]), np.concatenate(stores["integers"])


def unflatten(tree: str, floats: Floats, integers: Indices) -> Predictor:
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
