"""Predicts from a file of the kind "posterior" by docs/reference.md alone, with no rankqp."""

import json

import numpy as np
import pandas as pd
from scipy import sparse, stats


def curve(file, name, at, knots="xy"):
    x, y = (file[f"{name}.{each}"] for each in knots)
    piece = np.clip(np.searchsorted(x, at) - 1, 0, len(x) - 2)
    return y[piece] + (at - x[piece]) * np.diff(y)[piece] / np.diff(x)[piece]


def cells(columns, X, n):
    X = pd.DataFrame(np.zeros((n, 0)) if X is None else X.toarray() if sparse.issparse(X) else X)

    def numeric(j):
        column = X.iloc[:, j]
        if column.dtype.kind == "M":
            column = column - pd.Timestamp(0)
        return np.array(column.dt.total_seconds() if column.dtype.kind == "m" else column, float)

    numbers, flags = (
        np.reshape([numeric(j) for j in columns[kind]], (-1, n)).T
        for kind in ("number_columns", "fingerprint_columns")
    )
    hot = [np.zeros((n, 0))]
    for j, levels in columns["levels"]:
        names = [None if pd.isna(name) else name for name in X.iloc[:, j]]
        hot.append(np.eye(len(levels) + 1)[[[*levels, name].index(name) for name in names]])
    return numbers, flags, np.hstack(hot)


def blocks(file, numbers, flags, hot):
    anchor, width, shift, factor = (
        file[f"scaling.warp.{each}"] for each in ("anchor", "width", "shift", "factor")
    )
    u = (np.arcsinh((numbers[:, file["scaling.column"]] - anchor) / width) - shift) * factor
    u = u.clip(-file["scaling.limit"], file["scaling.limit"])
    inside, reach = u.clip(*file["scaling.extent"]), file["scaling.reach"]
    missing = np.isnan(flags) / np.sqrt(np.isnan(flags).sum(axis=1, keepdims=True).clip(1))
    gaps = np.hstack([np.isnan(numbers), missing])[:, file["scaling.gap_column"]]
    levelled = inside + reach * np.tanh((u - inside) / reach)
    lost = np.nan_to_num(np.abs(u - levelled)).max(axis=1, initial=0)
    return lost / (1 + lost), (
        np.nan_to_num(levelled),
        np.nan_to_num(flags / file["scaling.flag_unit"]).clip(-1, 1),
        np.hstack([hot, gaps]),
    )


def kernel(file, name, a, b=None):
    """With the part's centres, unless other points are given."""
    if b is None:
        b = [file[f"{name}.centres.numbers"]]
        for block in (f"{name}.centres.flags", f"{name}.centres.levels"):
            parts = tuple(file[f"{block}.{each}"] for each in ("data", "indices", "indptr"))
            rows = sparse.csr_array(parts, tuple(file[f"{block}.shape"])).toarray()
            b.append(rows if rows.shape[1] else np.zeros((len(b[0]), 0)))
    w, line = file[f"{name}.kernel.weights"], file[f"{name}.kernel.line"]
    x, c, line = np.hstack(a), np.hstack(b), np.repeat(line, [block.shape[1] for block in a])
    shared = a[1] @ b[1].T
    union = np.sum(a[1] ** 2, axis=1)[:, None] + np.sum(b[1] ** 2, axis=1) - shared
    tanimoto = np.divide(shared, union, out=np.ones(union.shape), where=union > 0)
    cauchy = file[f"{name}.kernel.smooth"] / (1 + (x[:, None] - c) ** 2 @ w)
    return (x * w * line) @ c.T + cauchy + file[f"{name}.kernel.tanimoto"] * tanimoto


def read_score(file, name, given):
    score, value, precision = (file[f"{name}.{each}"] for each in ("score", "value", "precision"))
    s = file[f"{name}.sign"] * given
    if file[f"{name}.is_estimate"]:
        found = curve(file, name, s, ("score", "value")), precision[0]
    else:
        below = np.clip(np.searchsorted(score, s, "right") - 1, 0, None)
        above = np.clip(np.searchsorted(score, s), None, len(score) - 1)
        found = (value[below] + value[above]) / 2, np.minimum(precision[below], precision[above])
    return [np.where(np.isnan(s), 0, each) for each in found]


def pool(file, name, read, n):
    weights, factor = file[f"{name}.weights"], file[f"{name}.factor"]
    total, weight, present, variance = np.full((4, n), 1e-150)
    for k, (value, p) in read.items():
        share = weights[k] * p / (1 + p)
        total, weight = total + share * value, weight + abs(share)
        present, variance = (
            present + abs(weights[k]) * (p > 0),
            variance + weights[k] * share / (1 + p),
        )
    doubt = np.maximum(file[f"{name}.slight"] * np.abs(weights).max(initial=0) / present - 1, 0)
    precision = 1 / (factor**2 * variance / weight**2 + doubt**2)
    return factor * total / weight, np.where(weight > 1e-100, precision, 0)


def mean_and_std(path, X, scores=None):
    file = np.load(path)
    sources = json.loads(str(file["sources"]))
    scores = (
        {} if scores is None else scores if isinstance(scores, dict) else {sources[0][0]: scores}
    )
    read, n = {}, len(next(iter(scores.values()))) if X is None else X.shape[0]
    for k, (name, _, grades) in enumerate(sources):
        if name in scores:
            places = [grades.index(s) if grades and not pd.isna(s) else s for s in scores[name]]
            read[k] = read_score(file, f"source{k}", np.array(places, float))
    (outside, x), moments = (
        blocks(file, *cells(json.loads(str(file["columns"])), X, n)),
        np.zeros((2, n)),
    )
    for k, weight in enumerate(file["weights"]):
        name = f"component{k}"
        own = {key.removeprefix(f"{name}."): file[key] for key in file if key.startswith(name)}
        value, precision = pool(own, "pool", read, n)
        g = kernel(own, "trend", x) @ own["trend.coef"] + own["trend.offset"]
        left = 1 / (1 + own["trend.residual"] * precision)
        r, v = (1 - left) * (value - g), left * (own["trend.residual"] + left * own["trend.error"])
        z, nodes = g + r, own["nodes"]
        rule = stats.norm.pdf(nodes) / stats.norm.pdf(nodes).sum()
        g, about_g = (
            g + own["trend.leverage"] * r,
            own["trend.residual"] + left**2 * own["trend.error"],
        )
        f_z, f_g = (
            curve(own, "calibration", at[:, None] + np.sqrt(variance)[:, None] * nodes) @ rule
            for at, variance in ((z, v), (g, about_g))
        )
        basis = kernel(own, "basis", x) @ own["basis.whitening"]
        missed = kernel(own, "basis", x, x).diagonal() - np.sum(basis**2, axis=1)
        steps = np.tanh(z[:, None] - own["steps"])
        terms = np.c_[np.ones(n), f_z, f_g, z, steps, basis]
        m = terms @ own["coef"]
        beyond = own["extrapolation"] * (m - m.clip(*own["inverse_link.x"][[1, -2]]))
        shared = np.sum((terms @ own["factor"]) ** 2, axis=1) + beyond**2 + missed.clip(0)
        a, b = own["remainder"] + own["noise"]
        a += (own["remoteness"] * outside) ** 2
        scale = np.sqrt((1 - own["revealed"] * (1 - left)) ** 2 * shared + a + b * v)
        t = stats.t.ppf(stats.norm.cdf(nodes), own["dof"])
        y = curve(own, "inverse_link", m[:, None] + scale[:, None] * t)
        if k == 0:
            middle, (low, high) = curve(own, "inverse_link", m), file["limits"]
            room, error = (
                np.minimum(middle - low, high - middle).clip(0, 1e99),
                file["error"] + 1e-99,
            )
            error = error * np.tanh(room / (file["room"] * error))
        y = (y[:, :, None] + error[:, None, None] * nodes).clip(*file["limits"])
        moments += weight * np.array([y, y**2]) @ rule @ rule
    return moments[0], np.sqrt(np.maximum(moments[1] - moments[0] ** 2, 0))
