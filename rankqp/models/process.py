"""Writes a fit of `rankqp.gp` as a version 2 model, which `rankqp.models.frozen` reads."""

import json
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from rankqp.gp.predictor import Predictor
from rankqp.inputs.checks import Floats, Indices
from rankqp.inputs.columns import Columns
from rankqp.models import frozen
from rankqp.models.frozen.trees import TYPES


class ProcessModel(frozen.ProcessModel):
    @classmethod
    def of(cls, columns: Columns, predictor: Predictor) -> "ProcessModel":
        if np.isnan(predictor.scaling.fingerprint_units).any():
            raise ValueError("X has NaN in a column of flags or bits, which this model cannot fit")
        tree, floats, integers = _flatten(predictor)
        described = json.loads(columns.to_json())
        described["kinds"] = ["number"] * described.pop("n_features")
        for j, kind in columns.kinds.items():
            described["kinds"][j] = kind
        return cls(
            feature_names=np.array(columns.names, str),
            columns=np.array(json.dumps(described, separators=(",", ":"))),
            tree=np.array(tree),
            floats=floats,
            integers=integers,
        )


def _flatten(predictor: Predictor) -> tuple[str, Floats, Indices]:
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
