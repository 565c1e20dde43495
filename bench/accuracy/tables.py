"""Tables with a cheap score: real ones from a folder, and synthetic ones with awkward targets."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from rankqp import Ranking

N_POOL = 300  # rows given to a fit
# No prior of the labels' model or of the kernel was chosen on these.
HELD_OUT = "binding college esol exam lipophilicity pdz3 serum storms tem1 topicalchat"


class Table(NamedTuple):
    X: Any  # a frame as its owner holds it, a sparse matrix of fingerprints, or None
    proxies: np.ndarray  # rows × sources
    y: np.ndarray

    def take(self, rows: Any) -> "Table":
        X = self.X[rows] if sparse.issparse(self.X) else self.X.iloc[rows].reset_index(drop=True)
        return Table(X, self.proxies[rows], self.y[rows])

    def shuffled(self, seed: int, size: int) -> "Table":
        return self.take(np.random.default_rng(seed).permutation(len(self.y))[:size])

    def labels(self, n: int) -> np.ndarray:
        return np.where(np.arange(len(self.y)) < n, self.y, np.nan)

    def sources(self) -> dict[str, np.ndarray]:
        return {f"source{k}": column for k, column in enumerate(self.proxies.T)}

    def ranking(self, read: str = "from_estimates") -> Ranking:
        return Ranking.combine(**{k: getattr(Ranking, read)(v) for k, v in self.sources().items()})


def from_frame(frame: pd.DataFrame) -> Table:
    proxies = frame.filter(regex="^proxy")
    X = frame.drop(columns=[*proxies, "target", "smiles", "bits"], errors="ignore")
    if "position" in X:  # a residue's number is both a place along the chain and a category
        X = X.assign(site="p" + X["position"].astype(str))
    return Table(X, proxies.to_numpy(float), frame["target"].to_numpy(float))


def real_tables(folder: Path | None, patterns: Any = ("*.csv", "field/*.csv")) -> dict[str, Table]:
    found = {}
    for path in sorted(path for each in patterns for path in folder.glob(each)) if folder else ():
        frame = pd.read_csv(path)
        if frame.columns.str.startswith("proxy").any():
            found[path.stem] = table = from_frame(frame)
            if "bits" in frame and len(frame) > 2 * N_POOL:
                bits = np.zeros((len(frame), 2048), dtype=np.uint8)
                for row, text in enumerate(frame["bits"]):
                    bits[row, np.array(text.split(), dtype=int)] = 1
                found[f"{path.stem}-bits"] = table._replace(X=sparse.csr_array(bits))
    return found


def general_tables(folder: Path | None) -> dict[str, Table]:
    return real_tables(folder, ["general/*.csv"])


def text_tables(folder: Path | None) -> dict[str, Table]:
    """Model judges' scores of texts, with 384 columns of sentence embedding."""
    found = {}
    for path in sorted(folder.glob("text/*.npz")) if folder else ():
        table, stored = from_frame(pd.read_csv(path.with_suffix(".csv"))), np.load(path)
        embedding = pd.DataFrame(stored["embedding"] * stored["scale"]).add_prefix("e")
        found[path.stem] = table._replace(X=pd.concat([embedding, table.X], axis=1))
    return found


def variant_tables(folder: Path | None) -> dict[str, Table]:
    """Proteins with several mutations: a column for each mutation, and one for each site."""
    found = {}
    for path in sorted(folder.glob("variants/*.csv")) if folder else ():
        frame = pd.read_csv(path)
        names = frame["variant"] + "," + frame["variant"].str.replace("[A-Z]", "", regex=True)
        names = names.str.split(",").explode()
        X = sparse.csr_array((np.ones(len(names)), (names.index, pd.factorize(names)[0])))
        found[path.stem] = from_frame(frame)._replace(X=X)
    return found


def named(names: str, folder: Path | None) -> dict[str, Table]:
    """Those of these tables that the folder has."""
    tables = real_tables(folder) | general_tables(folder) | variant_tables(folder)
    return {name: tables[name] for name in names.split() if name in tables}


def shaped_tables(_: Path | None) -> dict[str, Table]:
    """A good proxy for a target that is far from normal."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 3))
    proxy = (X[:, 0] + rng.normal(size=3000)) / np.sqrt(2)
    latent = proxy + 0.25 * X[:, 1] + 0.2 * rng.normal(size=3000)
    shapes = {
        "log-normal": np.exp(latent),
        "per-cent": 100 / (1 + np.exp(3 - 3 * latent)),
        "two-modes": np.tanh(4 * latent),
        "many-zeros": np.maximum(latent, 0),
        "heavy-tails": np.sinh(1.2 * latent),
    }
    frame = pd.DataFrame(X, columns=list("abc"))
    return {name: Table(frame, proxy[:, None], y) for name, y in shapes.items()}


def crowd_tables(folder: Path | None) -> dict[str, Table]:
    """Real comparisons: `proxies` holds (upper, lower, judge). In a spoilt copy, a third of the
    judges toss coins and a sixth answer backwards."""
    found, rng = {}, np.random.default_rng(0)
    for path in sorted(folder.rglob("*.pairs.csv"), reverse=True) if folder else ():
        name, votes = path.name.removesuffix(".pairs.csv"), pd.read_csv(path).to_numpy()
        y = pd.read_csv(path.with_name(f"{name}.csv"))["target"].to_numpy(float)
        kind = rng.integers(6, size=votes[:, 2].max() + 1)[votes[:, 2]]
        flipped = (kind == 0) | ((kind <= 2) & (rng.random(len(votes)) < 0.5))
        spoilt = np.where(flipped[:, None], votes[:, [1, 0, 2]], votes)
        found |= {name: Table(None, votes, y), f"{name}-spoilt": Table(None, spoilt, y)}
    return found
