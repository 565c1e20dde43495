"""The JSON record beside each saved model: some calls, with the outputs that its release gave."""

import json
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse


class Call(NamedTuple):
    method: str
    X: Any
    options: dict

    def on(self, model):
        """[output, row]."""
        return np.atleast_2d(getattr(model, self.method)(self.X, **self.options))


def write(path, calls, model):
    entries = [call._asdict() | {"outputs": call.on(model).tolist()} for call in calls]
    lines = (json.dumps(entry, default=_encoded, allow_nan=False) for entry in entries)
    path.write_text("[\n" + ",\n".join(lines) + "\n]\n")


def read(path):
    """A list of (call, outputs)."""
    record = json.loads(path.read_text(), object_hook=_decoded)
    if isinstance(record, dict):  # the earliest records: one frame, its means and any 80% interval
        X, outputs = pd.DataFrame(record["X"]), np.array(record["outputs"])
        calls = Call("predict", X, {}), Call("predict_interval", X, {"coverage": 0.8})
        parts = zip(calls, np.split(outputs, [1]), strict=True)
        return [(call, part) for call, part in parts if len(part)]
    return [
        (Call(each["method"], each["X"], each["options"]), np.array(each["outputs"]))
        for each in record
    ]


def _encoded(value):
    if isinstance(value, pd.DataFrame):
        return {"$frame": {name: column.to_numpy() for name, column in value.items()}}
    if sparse.issparse(value):
        value = sparse.csr_array(value)
        return {"$csr": [value.data, value.indices, value.indptr, value.shape]}
    cells = value.astype(str if value.dtype.kind == "M" else object)
    return {"$array": [np.where(pd.isna(value), None, cells).tolist(), str(value.dtype)]}


def _decoded(node):
    match node:
        case {"$frame": columns}:
            return pd.DataFrame(columns)
        case {"$csr": [*arrays, shape]}:
            return sparse.csr_array(tuple(arrays), shape=tuple(shape))
        case {"$array": [cells, dtype]}:
            return np.array(cells, dtype)
    return node
