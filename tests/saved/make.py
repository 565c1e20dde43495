"""Writes the files of the current format version, with their outputs. It replaces none."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import rankqp
from rankqp.models.archive import VERSION

rng = np.random.default_rng(0)
X, new = (pd.DataFrame(rng.normal(size=(n, 2)).round(2), columns=["a", "b"]) for n in (14, 5))
target = np.exp(X["a"]) + X["b"]
y = target.where(X.index < 6)
MODELS = {
    "rbf": rankqp.RBFRankRegressor(n_centers=4).fit(X, y, target),
    "neural": rankqp.NeuralRanker(n_hidden=3).fit(X, target),
    "process": rankqp.RankPriorRegressor().fit(X, y, rankqp.Ranking.from_estimates(X["a"])),
}
for kind, model in MODELS.items():
    path = Path(__file__).with_name(f"{kind}-v{VERSION}.npz")
    if not path.exists():
        model.save(path, metadata={"unit": "µM"})
        intervals = model.predict_interval(new, 0.8) if hasattr(model, "predict_interval") else ()
        outputs = np.array([model.predict(new), *intervals]).tolist()
        record = {"X": new.to_dict("list"), "outputs": outputs}
        path.with_suffix(".json").write_text(json.dumps(record) + "\n")
